package eks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

var pricingService = service{id: "Pricing", name: "pricing", host: "api.pricing", budget: backend.Budget{InFlight: 8, PerSecond: 10, Burst: 40}}

// priceList is a partition's, with a region that serves it. The zero priceList is none.
type priceList struct{ name, servedIn, currency string }

// commercialRegion leaves out GovCloud and the isolated and sovereign partitions, whose names have more or longer parts.
var commercialRegion = regexp.MustCompile(`^[a-z]{2}-[a-z]+-\d+$`)

func priceListOf(region string) priceList {
	area, _, _ := strings.Cut(region, "-")
	switch {
	case !commercialRegion.MatchString(region):
		return priceList{}
	case area == "cn":
		return priceList{"aws-cn", "cn-northwest-1", "CNY"}
	case area == "eu":
		return priceList{"aws", "eu-central-1", "USD"}
	case area == "ap":
		return priceList{"aws", "ap-south-1", "USD"}
	}
	return priceList{"aws", "us-east-1", "USD"}
}

// PriceList includes the endpoint, so that a stand-in's prices are never taken for AWS's.
func (a amazon) PriceList() string {
	current := a.held()
	if len(current.regions) == 0 || priceListOf(current.regions[0]) == (priceList{}) {
		return ""
	}
	return strings.TrimSpace(priceListOf(current.regions[0]).name + " " + current.endpoint)
}

func (a amazon) Price(ctx context.Context, query backend.PriceQuery) (quote backend.Quote, err error) {
	query.Region = strings.ToLower(query.Region)
	list := priceListOf(query.Region)
	switch {
	case list == priceList{}:
		err = backend.Errorf(backend.KindUnsupported, "AWS has no price API for %s", query.Region)
	case query.Spot:
		quote.ByZone, err = a.spotPrices(ctx, query)
	default:
		quote.Hourly, err = a.onDemandPrice(ctx, query, list)
	}
	if err != nil {
		return backend.Quote{}, apartFromLogin(err)
	}
	quote.Currency = list.currency
	return quote, nil
}

type productFilter struct{ Type, Field, Value string }

type productsInput struct {
	ServiceCode string
	Filters     []productFilter
	NextToken   *string `json:",omitempty"`
}

type productsPage struct {
	// PriceList holds each product as JSON inside a string.
	PriceList []string
	NextToken *string
}

// productFilters leave one of a type's many products, which differ in system, licence, tenancy and reservation.
func productFilters(query backend.PriceQuery) []productFilter {
	tenancy, family := "Shared", "Compute Instance"
	if strings.Contains(query.Type, ".metal") {
		tenancy, family = "Dedicated", "Compute Instance (bare metal)"
	}
	is := func(field, value string) productFilter { return productFilter{"TERM_MATCH", field, value} }
	return []productFilter{
		is("regionCode", query.Region), is("instanceType", query.Type), is("tenancy", tenancy), is("productFamily", family),
		is("operatingSystem", "Linux"), is("preInstalledSw", "NA"), is("capacitystatus", "Used"), is("marketoption", "OnDemand"),
	}
}

func (a amazon) onDemandPrice(ctx context.Context, query backend.PriceQuery, list priceList) (float64, error) {
	c, err := a.beside(ctx, query.Region, pricingService, list.servedIn)
	if err != nil {
		return 0, err
	}
	input := &productsInput{ServiceCode: "AmazonEC2", Filters: productFilters(query)}
	products, err := everyPage(ctx, c.client, c.getProducts, input, &input.NextToken, func(page *productsPage) ([]string, *string) {
		return page.PriceList, page.NextToken
	})
	if err != nil {
		return 0, needing("pricing:GetProducts", err)
	}
	prices, err := hourlyPrices(products, list.currency)
	switch {
	case err != nil:
		return 0, backend.Errorf(backend.KindUnreachable, "a product in the price list could not be read: %v", err)
	case len(prices) == 0:
		return 0, backend.Errorf(backend.KindNotFound, "AWS lists no price for %s in %s", query.Type, query.Region)
	case len(prices) > 1:
		return 0, backend.Errorf(backend.KindNotFound, "AWS lists %d different prices for %s in %s", len(prices), query.Type, query.Region)
	}
	return prices[0], nil
}

func (c *sideClient) getProducts(ctx context.Context, input *productsInput, _ ...func(*struct{})) (*productsPage, error) {
	header := http.Header{"Content-Type": {"application/x-amz-json-1.1"}, "X-Amz-Target": {"AWSPriceListService.GetProducts"}}
	answer, ok, err := c.post(ctx, header, wire.JSON(input))
	if err != nil {
		return nil, err
	}
	if !ok {
		var refusal struct {
			Type    string `json:"__type"`
			Message string
		}
		_ = json.Unmarshal(answer, &refusal) // a proxy's has neither
		return nil, apiError(refusal.Type[strings.LastIndex(refusal.Type, "#")+1:], refusal.Message)
	}
	var page productsPage
	if err = json.Unmarshal(answer, &page); page.PriceList == nil {
		err = cmp.Or(err, errors.New("it has no PriceList"))
	}
	return &page, err
}

// hourlyPrices lists each on-demand price once.
func hourlyPrices(products []string, currency string) (prices []float64, err error) {
	for _, text := range products {
		var product struct {
			Terms struct {
				OnDemand map[string]struct {
					PriceDimensions map[string]struct {
						Unit         string
						PricePerUnit map[string]string
					}
				}
			}
		}
		if err := json.Unmarshal([]byte(text), &product); err != nil {
			return nil, err
		}
		for _, term := range product.Terms.OnDemand {
			for _, rate := range term.PriceDimensions {
				if price, ok := parsePrice(rate.PricePerUnit[currency]); ok && rate.Unit == "Hrs" && !slices.Contains(prices, price) {
					prices = append(prices, price)
				}
			}
		}
	}
	return prices, nil
}

// parsePrice refuses 0, which AWS lists for what is paid for in another way.
func parsePrice(text string) (price float64, ok bool) {
	price, err := strconv.ParseFloat(text, 64)
	return price, err == nil && price > 0 && !math.IsInf(price, 0)
}

type spotPrice struct {
	Zone  string    `xml:"availabilityZone"`
	Price string    `xml:"spotPrice"`
	Since time.Time `xml:"timestamp"`
}

// spotPrices asks for the history from now on, which is the price in force in each zone.
func (a amazon) spotPrices(ctx context.Context, query backend.PriceQuery) (map[string]float64, error) {
	c, err := a.ec2In(ctx, query.Region)
	if err != nil {
		return nil, err
	}
	history, err := describeEC2[spotPrice](ctx, c, ec2Query{action: "DescribeSpotPriceHistory", params: url.Values{
		"InstanceType.1": {query.Type}, "StartTime": {time.Now().UTC().Format(time.RFC3339)},
		"ProductDescription.1": {"Linux/UNIX"}, "ProductDescription.2": {"Linux/UNIX (Amazon VPC)"},
	}})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(history, func(a, b spotPrice) int { return a.Since.Compare(b.Since) })
	byZone := map[string]float64{}
	for _, row := range history {
		if price, ok := parsePrice(row.Price); ok && row.Zone != "" {
			byZone[row.Zone] = price
		}
	}
	if len(byZone) == 0 {
		return nil, backend.Errorf(backend.KindNotFound, "AWS lists no spot price for %s in %s", query.Type, query.Region)
	}
	return byZone, nil
}
