package awssim

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend/sim"
)

// UnpricedType runs in the demo, and is missing from the price list.
const UnpricedType = "i4i.xlarge"

// pricingRegions alone have the Pricing API.
var pricingRegions = []string{"us-east-1", "eu-central-1", "ap-south-1"}

// productVariant is one of the ways in which a type is sold: its attributes that are not the usual, and its price over the usual.
type productVariant struct {
	attribute, value string
	times            float64
}

var productVariants = []productVariant{
	{"operatingSystem", "Windows", 1.96}, {"operatingSystem", "RHEL", 1.3}, {"preInstalledSw", "SQL Web", 1.35},
	{"capacitystatus", "UnusedCapacityReservation", 1}, {"capacitystatus", "AllocatedCapacityReservation", 0},
	{"marketoption", "CapacityBlock", 0.8}, {"tenancy", "Host", 0}, {"tenancy", "Dedicated", 1.1},
	{"locationType", "AWS Outposts", 0}, {"locationType", "AWS Region", 1},
}

type productFilter struct{ Type, Field, Value string }

func (c *Cloud) getProducts(asked *call) (any, *refusal) {
	var input struct {
		ServiceCode, NextToken string
		Filters                []productFilter
	}
	if refused := asked.decode(&input); refused != nil {
		return nil, refused
	}
	switch {
	case !slices.Contains(pricingRegions, asked.region):
		return nil, &refusal{http.StatusBadRequest, "InvalidSignatureException", "Credential should be scoped to a valid region."}
	case input.ServiceCode != "AmazonEC2", slices.ContainsFunc(input.Filters, func(f productFilter) bool { return f.Type != "TERM_MATCH" }):
		return nil, invalid("Input parameters are invalid.")
	}
	passes := func(attribute, value string) bool {
		return !slices.ContainsFunc(input.Filters, func(f productFilter) bool { return f.Field == attribute && !strings.EqualFold(f.Value, value) })
	}
	products := []string{}
	for _, region := range awsRegions {
		for _, t := range machineTypes {
			if t.name != UnpricedType && passes("regionCode", region) && passes("instanceType", t.name) {
				products = append(products, t.products(region, passes)...)
			}
		}
	}
	part, next, refused := page(c, products, "", input.NextToken, largestPage)
	result := object{"FormatVersion": "aws_v1", "PriceList": append([]string{}, part...)}
	if next != "" {
		result["NextToken"] = next
	}
	return result, refused
}

// products gives those that pass, each as JSON inside a string.
func (t machineType) products(region string, passes func(attribute, value string) bool) (products []string) {
	for i, variant := range productVariants {
		attributes := map[string]string{
			"regionCode": region, "instanceType": t.name, "vcpu": strconv.Itoa(t.cpus), "locationType": "AWS Region", "productFamily": "Compute Instance",
			"operatingSystem": "Linux", "preInstalledSw": "NA", "capacitystatus": "Used", "marketoption": "OnDemand", "tenancy": "Shared",
		}
		if t.bareMetal() {
			if variant.value == "Dedicated" {
				continue
			}
			attributes["productFamily"], attributes["tenancy"] = "Compute Instance (bare metal)", "Dedicated"
		}
		attributes[variant.attribute] = variant.value
		passed := true
		for attribute, value := range attributes {
			passed = passed && passes(attribute, value)
		}
		if !passed {
			continue
		}
		sku, productFamily := strings.ToUpper(digest([]byte(region + t.name + strconv.Itoa(i)))[:16]), attributes["productFamily"]
		delete(attributes, "productFamily")
		term := func(code string, times float64) object {
			rate := object{"unit": "Hrs", "pricePerUnit": object{"USD": t.priceIn(region, times)}}
			return object{sku + code: object{"sku": sku, "priceDimensions": object{sku + code + ".6YS6EN2CT7": rate}}}
		}
		products = append(products, string(sim.JSON(object{
			"serviceCode": "AmazonEC2", "product": object{"sku": sku, "productFamily": productFamily, "attributes": attributes},
			"terms": object{"OnDemand": term(".JRTCKXETXF", variant.times), "Reserved": term(".4NA7Y494T4", variant.times*0.63)},
		})))
	}
	return products
}
