package awssim

import (
	"encoding/xml"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const largestEC2Page = 1000

// ec2List is one page of a Describe call.
type ec2List[Item any] struct {
	XMLName xml.Name
	Items   []Item `xml:"item"`
}

// ec2Result is what goes inside a response's element.
type ec2Result struct {
	list      any
	nextToken string
}

// ec2Page cuts a page from items. EC2 takes a size from 5 to most.
func ec2Page[Item any](c *Cloud, asked *call, name string, items []Item, most int) (any, *refusal) {
	size := most
	if asked.params.Has("MaxResults") {
		size, _ = strconv.Atoi(asked.params.Get("MaxResults"))
	}
	if size < 5 || size > most {
		return nil, invalidValue("MaxResults must be between 5 and " + strconv.Itoa(most))
	}
	part, next, refused := page(c, items, "", asked.params.Get("NextToken"), size)
	return ec2Result{ec2List[Item]{xml.Name{Local: name}, part}, next}, refused
}

func invalidValue(message string) *refusal {
	return &refusal{http.StatusBadRequest, "InvalidParameterValue", message}
}

// numbered reads a list as EC2 has it, without Auto Scaling's "member".
func (c *call) numbered(name string) (values []string) {
	for i := 1; c.params.Has(name + "." + strconv.Itoa(i)); i++ {
		values = append(values, c.params.Get(name+"."+strconv.Itoa(i)))
	}
	return values
}

// among is true of every value where none was asked for.
func among(asked []string, value string) bool {
	return len(asked) == 0 || slices.Contains(asked, value)
}

type spotPriceShape struct {
	Type        string `xml:"instanceType"`
	Description string `xml:"productDescription"`
	Price       string `xml:"spotPrice"`
	Since       string `xml:"timestamp"`
	Zone        string `xml:"availabilityZone"`
}

// describeSpotPrices gives, newest first, the changes since StartTime and the price that was in force then.
func (c *Cloud) describeSpotPrices(asked *call) (any, *refusal) {
	var start time.Time
	if asked.params.Has("StartTime") {
		var err error
		if start, err = time.Parse(time.RFC3339, asked.params.Get("StartTime")); err != nil {
			return nil, invalidValue("StartTime is not a time")
		}
	}
	var rows []spotPriceShape
	for days, share := range []float64{0.36, 0.45, 0.3} {
		since := asked.now.Add(-time.Duration(24*days+5) * time.Hour)
		for _, t := range machineTypes {
			if t.name == UnpricedType || !among(asked.numbered("InstanceType"), t.name) {
				continue
			}
			for i, zone := range t.zonesIn(asked.region) {
				for licence, system := range []string{"Linux/UNIX", "SUSE Linux", "Windows"} {
					if among(asked.numbered("ProductDescription"), system) {
						price := t.priceIn(asked.region, share+0.03*float64(i)+0.4*float64(licence))
						rows = append(rows, spotPriceShape{t.name, system, price, timestamp(since), zone})
					}
				}
			}
		}
		if since.Before(start) {
			break
		}
	}
	return ec2Page(c, asked, "spotPriceHistorySet", rows, largestEC2Page)
}
