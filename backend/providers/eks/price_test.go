package eks

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"pooldeck/backend"
	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
)

var (
	onDemandQuery = backend.PriceQuery{Region: "us-east-1", Type: "m6i.large"}
	spotQuery     = backend.PriceQuery{Region: "us-east-1", Type: "m6i.large", Spot: true}
)

func (f *fixture) price(query backend.PriceQuery) (backend.Quote, error) {
	return f.Provider.(backend.Pricer).Price(f.t.Context(), query)
}

func TestPricesAreLinuxsOwnOnDemandAndByZoneForSpot(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		for _, pageSize := range []int{0, 1} {
			f.cloud.ShortenPages(pageSize)
			equal(t, must(f.price(onDemandQuery)), backend.Quote{Currency: "USD", Hourly: 0.096})
			equal(t, must(f.price(backend.PriceQuery{Region: "EU-West-1", Type: "g5.xlarge"})).Hourly, 1.1217)
			equal(t, must(f.price(backend.PriceQuery{Region: "us-east-1", Type: "m6i.metal"})).Hourly, 6.144)
			equal(t, must(f.price(spotQuery)), backend.Quote{Currency: "USD", ByZone: map[string]float64{"us-east-1a": 0.0346, "us-east-1b": 0.0374, "us-east-1c": 0.0403}})
		}
		for _, spot := range []bool{false, true} {
			fails(t, errorOf(f.price(backend.PriceQuery{Region: "us-east-1", Type: awssim.UnpricedType, Spot: spot})), backend.KindNotFound, awssim.UnpricedType)
		}
		equal(t, len(f.front.Writes()), 0)
	})
}

func TestEveryPoolOfTheSandboxButOneHasAPrice(t *testing.T) {
	for _, options := range []sim.Options{{}, {Pools: 20, Clusters: 10}} {
		onCloud(t, false, options, func(t *testing.T, f *fixture) {
			for _, pool := range listAll(t.Context(), f) {
				equal(t, pool.Billing, backend.Billing{})
				for _, name := range pool.InstanceTypes {
					_, err := f.price(backend.PriceQuery{Region: pool.Region, Type: name, Spot: pool.Spot})
					equal(t, err == nil, pool.Pool != kafka.Name)
				}
			}
		})
	}
}

func TestAFailedPriceLeavesTheLoginAndTheListingsBudgetAlone(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		login := f.Provider.(amazon).held()
		for _, query := range []backend.PriceQuery{onDemandQuery, spotQuery} {
			f.cloud.Deny("pricing:GetProducts", "ec2:DescribeSpotPriceHistory")
			fails(t, errorOf(f.price(query)), backend.KindDenied, "is not authorized to perform")
			f.cloud.Deny()
			f.cloud.SetLoginExpired(true)
			fails(t, errorOf(f.price(query)), backend.KindUnreachable, "expired")
			f.cloud.SetLoginExpired(false)
			for _, fault := range sim.Faults {
				f.front.Inject(func(sim.Call) sim.Fault { return fault })
				equal(t, backend.KindOf(errorOf(f.price(query))).Transient(), true)
			}
			f.front.Inject(func(sim.Call) sim.Fault { return sim.Throttle })
			fails(t, errorOf(f.price(query)), backend.KindThrottled)
			f.front.Inject(nil)
		}
		equal(t, f.Provider.(amazon).held() == login, true)
		began := time.Now()
		listAll(t.Context(), f)
		equal(t, time.Since(began), shortestGathering) // it has waited at no gate
	})
}

func TestAnAnswerThatIsNoPriceListIsNotTakenForAnEmptyOne(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		for _, body := range []string{"", "{}", "<Other/>", `{"PriceList":["{"]}`} {
			f.answer("/", http.StatusOK, body)
			fails(t, errorOf(f.price(onDemandQuery)), backend.KindUnreachable)
			fails(t, errorOf(f.price(spotQuery)), backend.KindUnreachable)
		}
	})
}

func product(currency, price string) string {
	return `{"terms":{"OnDemand":{"a":{"priceDimensions":{"b":{"unit":"Hrs","pricePerUnit":{"` + currency + `":"` + price + `"}}}}}}}`
}

func TestTwoPricesForOneTypeAreNone(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		f.answer("/", http.StatusOK, string(sim.JSON(productsPage{PriceList: []string{product("USD", "1"), product("USD", "2")}})))
		fails(t, errorOf(f.price(onDemandQuery)), backend.KindNotFound, "2 different prices")
	})
	equal(t, must(hourlyPrices([]string{product("USD", "NaN"), product("USD", "Inf"), product("USD", "-1"), product("CNY", "1")}, "USD")), nil)
}

func TestPublishedProductsAreRead(t *testing.T) {
	equal(t, must(hourlyPrices([]string{string(sample(t, "prices/aws-product.json"))}, "USD")), []float64{0.468})
	var disks productsPage
	equal(t, json.Unmarshal(sample(t, "prices/aws-get-products-doc.json"), &disks), nil)
	equal(t, len(disks.PriceList), 1)
	equal(t, must(hourlyPrices(disks.PriceList, "USD")), nil) // by the month
}

// addresses answers every call in memory, and notes where it was going and for what it was signed.
type addresses struct{ seen []string }

func (a *addresses) RoundTrip(request *http.Request) (*http.Response, error) {
	scope := strings.Split(request.Header.Get("Authorization"), "/")
	a.seen = append(a.seen, request.URL.String()+" "+scope[2]+" "+scope[3])
	body := sim.JSON(productsPage{PriceList: []string{product("USD", "1"), product("CNY", "7")}})
	if scope[3] == "ec2" {
		body = []byte("<DescribeSpotPriceHistoryResponse/>")
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(body)))}, nil
}

func TestEachPartitionIsAskedAtItsOwnAddresses(t *testing.T) {
	useProfiles(t, "", "testing")
	ask := func(region string) string {
		var network addresses
		pricer := New(backend.Connection{Transport: &network}, Options{Regions: []string{region}}).(backend.Pricer)
		quote, _ := pricer.Price(t.Context(), backend.PriceQuery{Region: region, Type: "m5.large"})
		_, _ = pricer.Price(t.Context(), backend.PriceQuery{Region: region, Type: "m5.large", Spot: true})
		return textOf([]any{pricer.PriceList(), quote.Hourly, quote.Currency, network.seen})
	}
	equal(t, ask("us-west-2"), "[aws 1 USD [https://api.pricing.us-east-1.amazonaws.com/ us-east-1 pricing https://ec2.us-west-2.amazonaws.com/ us-west-2 ec2]]")
	equal(t, ask("eu-west-1"), "[aws 1 USD [https://api.pricing.eu-central-1.amazonaws.com/ eu-central-1 pricing https://ec2.eu-west-1.amazonaws.com/ eu-west-1 ec2]]")
	equal(t, ask("cn-north-1"), "[aws-cn 7 CNY [https://api.pricing.cn-northwest-1.amazonaws.com.cn/ cn-northwest-1 pricing https://ec2.cn-north-1.amazonaws.com.cn/ cn-north-1 ec2]]")
	equal(t, ask("us-gov-west-1"), "[ 0  []]")

	t.Setenv("AWS_USE_FIPS_ENDPOINT", "true")
	holds(t, ask("us-west-2"), "https://api.pricing.us-east-1.amazonaws.com/", "https://ec2-fips.us-west-2.amazonaws.com/")
	t.Setenv("AWS_ENDPOINT_URL", nowhere)
	t.Setenv("AWS_ENDPOINT_URL_EC2", nowhere+"/ec2")
	equal(t, ask("us-west-2"), "[aws "+nowhere+" 1 USD ["+nowhere+"/ us-east-1 pricing "+nowhere+"/ec2/ us-west-2 ec2]]")
}

func TestSideCallsAskForNoMFACode(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		options := Options{Profile: awssim.MFAProfile, CredentialsFile: must(f.cloud.WriteLogin(t.TempDir())), Regions: f.cloud.Regions()}
		provider := New(backend.Connection{Endpoint: nowhere, Transport: sim.Direct(f)}, options).(amazon)
		for _, err := range []error{errorOf(provider.Price(t.Context(), onDemandQuery)), errorOf(provider.Price(t.Context(), spotQuery)), errorOf(provider.Identity(t.Context()))} {
			fails(t, err, backend.KindUnreachable, "MFA")
			equal(t, backend.ChallengeIn(err), nil)
		}
		equal(t, len(f.seen("")), 0)
		equal(t, provider.Challenge(t.Context()).Answer(t.Context(), awssim.MFACode(time.Now())), nil)
		holds(t, must(provider.Identity(t.Context())), ":assumed-role/oncall/")
	})
}

func TestIdentityIsAskedOnceForALogin(t *testing.T) {
	onAWS(t, func(t *testing.T, f *fixture) {
		signer := f.Provider.(backend.Signer)
		f.front.Inject(func(sim.Call) sim.Fault { return sim.Hang })
		for range 3 {
			fails(t, errorOf(signer.Identity(t.Context())), backend.KindUnreachable)
		}
		equal(t, f.front.Calls(), 1)
		f.front.Inject(nil)
		time.Sleep(identityRetry)

		var all sync.WaitGroup
		for range 5 {
			all.Go(func() { equal(t, must(signer.Identity(t.Context())), awssim.UserARN) })
		}
		all.Wait()
		f.Login()
		time.Sleep(time.Hour)
		must(signer.Identity(t.Context()))
		equal(t, f.cloud.Calls("sts:GetCallerIdentity"), 1)

		f.cloud.SetLoginExpired(true)
		fails(t, knock(t, f), backend.KindLogin)
		f.cloud.SetLoginExpired(false)
		must(signer.Identity(t.Context()))
		equal(t, f.cloud.Calls("sts:GetCallerIdentity"), 2)
	})
	onK2(t, func(t *testing.T, f *fixture) {
		_, signs := f.Provider.(backend.Signer)
		_, prices := f.Provider.(backend.Pricer)
		equal(t, signs || prices, false)
	})
}

func TestADeniedSideCallNamesItsRightAndDropsTheEncodedCause(t *testing.T) {
	denied := refusalIn(apiError("UnauthorizedOperation", "You are not authorized to perform this operation. Encoded authorization failure message: 4GIOHlTk"))
	equal(t, needing("ec2:DescribeSubnets", denied).Error(),
		"UnauthorizedOperation: You are not authorized to perform this operation; allow ec2:DescribeSubnets in the login's IAM policy")
}
