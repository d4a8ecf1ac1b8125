package ack

import (
	"net/http"
	"testing"
	"time"

	"pooldeck/backend"
	acksim "pooldeck/backend/providers/ack/sim"
)

func (f *fixture) price(query backend.PriceQuery) backend.Quote {
	f.Helper()
	query.Region = "cn-hangzhou"
	quote, err := f.Price(f.Context(), query)
	f.must(err)
	return quote
}

func TestPrices(t *testing.T) {
	demoCase(t, "the list price, without discount or disk", func(f *fixture) {
		f.equal(f.price(backend.PriceQuery{Type: "ecs.g7.large", Disk: f.pool("api").Billing.Disk}), backend.Quote{Currency: "CNY", Hourly: 0.524})
		f.equal(f.cloud.Calls("ecs:DescribePrice"), 1)
		f.equal(len(f.front.Writes()), 0)
	})
	demoCase(t, "a disk that the type does not take", func(f *fixture) {
		f.equal(f.price(backend.PriceQuery{Type: "ecs.g7.large", Disk: "cloud_efficiency"}).Hourly, 0.524)
		f.equal(f.cloud.Calls("ecs:DescribePrice"), 2)
	})
	demoCase(t, "each zone's newest spot price, over pages", func(f *fixture) {
		f.cloud.ShortenPages(4)
		f.equal(f.price(backend.PriceQuery{Type: "ecs.g6.large", Spot: true}),
			backend.Quote{Currency: "CNY", ByZone: map[string]float64{"cn-hangzhou-a": 0.1, "cn-hangzhou-b": 0.11, "cn-hangzhou-c": 0.12}})
		f.equal(f.cloud.Calls("ecs:DescribeSpotPriceHistory"), 3)
	})
	demoCase(t, "newest first, and a last page that names itself", func(f *fixture) {
		f.can("DescribeSpotPriceHistory", 200, `{"Currency":"USD","NextOffset":2,"SpotPrices":{"SpotPriceType":[
			{"ZoneId":"z","SpotPrice":0.3,"Timestamp":"2026-01-01T07:00:00Z"},{"ZoneId":"z","SpotPrice":0.2,"Timestamp":"2026-01-01T06:00:00Z"}]}}`)
		f.equal(f.price(backend.PriceQuery{Type: "ecs.g6.large", Spot: true}), backend.Quote{Currency: "USD", ByZone: map[string]float64{"z": 0.3}})
	})
	demoCase(t, "every type in the demo", func(f *fixture) {
		for _, region := range f.cloud.Regions() {
			clusters, err := f.Clusters(f.Context(), region)
			f.must(err)
			pools, err := f.Pools(f.Context(), clusters[0])
			f.must(err)
			for _, pool := range pools {
				quote, err := f.Price(f.Context(), backend.PriceQuery{Region: region, Type: pool.InstanceTypes[0], Disk: pool.Billing.Disk})
				f.must(err)
				f.equal(quote.Hourly, acksim.ListPrice(region, pool.InstanceTypes[0]))
			}
		}
	})
}

func TestAnUnknownPriceIsNeverZero(t *testing.T) {
	inDemo(t, func(f *fixture) {
		fails := func(kind backend.Kind, query backend.PriceQuery) {
			f.Helper()
			query.Region = "cn-hangzhou"
			_, err := f.Price(f.Context(), query)
			f.fails(err, kind, query.Type)
		}
		fails(backend.KindNotFound, backend.PriceQuery{Type: "ecs.nope.large"})
		fails(backend.KindNotFound, backend.PriceQuery{Type: "ecs.nope.large", Spot: true})
		f.can("DescribeSpotPriceHistory", 200, `{"Currency":"CNY","SpotPrices":{"SpotPriceType":[{"ZoneId":"z","SpotPrice":0}]}}`)
		fails(backend.KindNotFound, backend.PriceQuery{Type: "ecs.g7.large", Spot: true})
		f.can("DescribePrice", 200, `{"PriceInfo":{"Price":{"Currency":"CNY","OriginalPrice":0}}}`)
		fails(backend.KindNotFound, backend.PriceQuery{Type: "ecs.g7.large"})
		f.can("DescribePrice", 200, `{"PriceInfo":{"Price":{"OriginalPrice":1}}}`)
		fails(backend.KindUnreachable, backend.PriceQuery{Type: "ecs.g7.large"})
	})
}

func TestAFailedPriceCostsTheListingNothing(t *testing.T) {
	for code, kind := range map[string]backend.Kind{"Forbidden.RAM": backend.KindDenied, "Throttling": backend.KindThrottled, "InvalidAccessKeyId.NotFound": backend.KindLogin} {
		demoCase(t, code, func(f *fixture) {
			shop, signedIn := f.shop(), f.session.Last()
			f.can("DescribePrice", http.StatusBadRequest, `{"Code":"`+code+`"}`)
			for range 10 {
				_, err := f.Price(f.Context(), backend.PriceQuery{Region: "cn-hangzhou", Type: "ecs.g7.large"})
				f.fails(err, kind)
			}
			started := time.Now()
			_, err := f.Pools(f.Context(), shop)
			f.must(err)
			f.equal([]any{time.Since(started), f.session.Last() == signedIn}, []any{time.Duration(0), true})
		})
	}
}

func TestOnlyOneLoginSharesAPriceList(t *testing.T) {
	inDemo(t, func(f *fixture) {
		options, list := f.options, f.PriceList()
		f.equal([]any{list != "", f.front.Calls()}, []any{true, 0})
		f.connect(endpoint, options)
		f.shop()
		f.equal(f.PriceList(), list)
		f.connect("http://127.0.0.1:1", options)
		f.equal(f.PriceList() == list, false)
		other, err := f.cloud.WriteLogin(f.TempDir())
		f.must(err)
		f.connect(endpoint, Options{CredentialsFile: other})
		f.equal(f.PriceList() == list, false)
		f.connect(endpoint, Options{CredentialsFile: other, Profile: "absent"})
		f.equal(f.PriceList(), "")
	})
}

func TestBillingSaysWhatAQuoteDoesNotCover(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.equal(f.pool("workers").Billing, backend.Billing{Disk: "cloud_essd"})
		f.says(f.pool("db").Billing.Unlisted, "subscription")
		file, _, err := f.Export(f.Context(), f.pool("db"))
		f.must(err)
		f.equal(f.creating(file, nil).New.Billing, f.pool("db").Billing)
		f.configure("api", "scaling_group", map[string]any{"image_type": "WindowsCore"})
		f.says(f.pool("api").Billing.Unlisted, "Windows")
		f.configure("workers", "scaling_group", map[string]any{"on_demand_base_capacity": 2})
		f.says(f.pool("workers").Billing.Unlisted, "mixes spot")
		f.configure("feed", "nodepool_info", map[string]any{"type": "edge"})
		f.says(f.pool("feed").Billing.Unlisted, "edge")
	})
}

func TestVendorPrices(t *testing.T) {
	inDemo(t, func(f *fixture) {
		f.can("DescribePrice", 200, f.sample("prices/alibaba-price-doc.json"))
		f.equal(f.price(backend.PriceQuery{Type: "ecs.g5.large"}), backend.Quote{Currency: "CNY", Hourly: 4368})
		f.can("DescribeSpotPriceHistory", 200, f.sample("prices/alibaba-spot-doc.json"))
		f.equal(f.price(backend.PriceQuery{Type: "ecs.g5.large", Spot: true}), backend.Quote{Currency: "CNY", ByZone: map[string]float64{"cn-hangzhou-g": 0.036}})
	})
}
