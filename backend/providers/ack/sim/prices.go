package acksim

import (
	"cmp"
	"math"
	"net/http"
	"strings"
	"time"

	"pooldeck/backend/sim"
)

const (
	// currency is that of an account on the China site, in every region.
	currency     = "CNY"
	abroadFactor = 1.3
	diskPrice    = 0.042
	// discount is the account's own, which a list price is without.
	discount = 0.15

	spotPageSize = 1000
)

func rounded(price float64) float64 { return math.Round(price*1000) / 1000 }

// ListPrice is a type's pay-as-you-go price by the hour, and 0 for one that is not sold.
func ListPrice(region, instanceType string) float64 {
	price := typeNamed(instanceType).price
	if !strings.HasPrefix(region, "cn-") {
		price *= abroadFactor
	}
	return rounded(price)
}

func (asked *call) listPrice() (float64, *refusal) {
	region := asked.params.Get("RegionId")
	if region == "" {
		return 0, missing("RegionId")
	}
	if price := ListPrice(region, asked.params.Get("InstanceType")); price > 0 {
		return price, nil
	}
	return 0, atGateway(http.StatusBadRequest, "InvalidInstanceType.ValueNotSupported", "The specified InstanceType does not exist or beyond the permitted range.")
}

func missing(parameter string) *refusal {
	return atGateway(http.StatusBadRequest, "Missing"+parameter, parameter+" is mandatory for this action.")
}

func (c *Cloud) describePrice(asked *call) (object, *refusal) {
	machine, refused := asked.listPrice()
	if refused != nil {
		return nil, refused
	}
	if !typeNamed(asked.params.Get("InstanceType")).takes(asked.params.Get("SystemDisk.Category")) {
		return nil, atGateway(http.StatusBadRequest, "InvalidSystemDiskCategory.ValueNotSupported", "The specified parameter SystemDisk.Category is not valid.")
	}
	hours := map[string]float64{"Hour": 1, "Month": 480, "Year": 5760}[cmp.Or(asked.params.Get("PriceUnit"), "Hour")]
	priced := func(hourly float64, more object) object {
		list := hourly * hours
		return merged(more, object{"OriginalPrice": rounded(list), "DiscountPrice": rounded(list * discount), "TradePrice": rounded(list * (1 - discount))})
	}
	parts := []object{priced(0, object{"Resource": "image"}), priced(machine, object{"Resource": "instanceType"}), priced(diskPrice, object{"Resource": "systemDisk"})}
	total := priced(machine+diskPrice, object{"Currency": currency, "DetailInfos": object{"DetailInfo": parts}})
	return object{"RequestId": asked.id, "PriceInfo": object{"Price": total}}, nil
}

// describeSpotPrices gives three hours, oldest first, in which the price has fallen to a fifth of the list's in the first zone.
func (c *Cloud) describeSpotPrices(asked *call) (object, *refusal) {
	list, refused := asked.listPrice()
	if refused != nil {
		return nil, refused
	}
	if asked.params.Get("NetworkType") == "" {
		return nil, missing("NetworkType")
	}
	var rows []object
	for age := 2; age >= 0; age-- {
		for zone := range zonesPerRegion {
			rows = append(rows, object{
				"InstanceType": asked.params.Get("InstanceType"), "ZoneId": zoneOf(asked.params.Get("RegionId"), zone), "NetworkType": "vpc", "IoOptimized": "optimized",
				"Timestamp":   asked.now.UTC().Truncate(time.Hour).Add(-time.Duration(age) * time.Hour).Format(time.RFC3339),
				"OriginPrice": list, "SpotPrice": rounded(list * (0.2 + 0.02*float64(zone+age))),
			})
		}
	}
	offset := asked.number("Offset")
	shown := sim.Page(rows, offset, c.PageSize(spotPageSize))
	reply := object{"RequestId": asked.id, "Currency": currency, "SpotPrices": object{"SpotPriceType": shown}}
	if next := offset + len(shown); next < len(rows) {
		reply["NextOffset"] = next
	}
	return reply, nil
}
