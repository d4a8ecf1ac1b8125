package prices

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
)

// pricer takes a tenth of a second to quote 2 dollars for anything, unless it has an answer of its own.
type pricer struct {
	list   string
	calls  atomic.Int64
	answer func(context.Context, backend.PriceQuery) (backend.Quote, error)
}

func (p *pricer) PriceList() string { return p.list }

func (p *pricer) Price(ctx context.Context, query backend.PriceQuery) (backend.Quote, error) {
	p.calls.Add(1)
	time.Sleep(100 * time.Millisecond)
	if p.answer != nil {
		return p.answer(ctx, query)
	}
	return backend.Quote{Currency: "USD", Hourly: 2, ByZone: map[string]float64{"a": 1}}, nil
}

func failing(kind backend.Kind) *pricer {
	return &pricer{list: "aws", answer: func(context.Context, backend.PriceQuery) (backend.Quote, error) {
		return backend.Quote{}, backend.Errorf(kind, "no")
	}}
}

func hanging() *pricer {
	return &pricer{list: "aws", answer: func(ctx context.Context, _ backend.PriceQuery) (backend.Quote, error) {
		<-ctx.Done()
		return backend.Quote{}, ctx.Err()
	}}
}

var large = backend.PriceQuery{Region: "r", Type: "large"}

func manyTypes(count int) (queries []backend.PriceQuery) {
	for i := range count {
		queries = append(queries, backend.PriceQuery{Region: "r", Type: fmt.Sprint("type-", i)})
	}
	return queries
}

// run is a new process that asks for some quotes.
func run(t *testing.T, dir string, cloud *pricer, queries ...backend.PriceQuery) *Client {
	client := NewBook(dir, func() {}).Client(cloud, "")
	client.Ask(t.Context(), queries, time.Second)
	return client
}

func wantCalls(t *testing.T, cloud *pricer, want int64) {
	t.Helper()
	if got := cloud.calls.Swap(0); got != want {
		t.Errorf("%d calls, want %d", got, want)
	}
}

func wantPriced(t *testing.T, client *Client, queries ...backend.PriceQuery) {
	t.Helper()
	for _, query := range queries {
		if quote, err := client.Quote(query); err != nil || quote.Hourly != 2 {
			t.Errorf("%s: got %v, %v", query.Type, quote, err)
		}
	}
}

func TestAPriceIsAskedOnceAcrossSourcesAndCallers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book, cloud, queries := NewBook(t.TempDir(), func() {}), &pricer{list: "aws"}, manyTypes(50)
		var callers sync.WaitGroup
		for range 3 {
			client := book.Client(cloud, "")
			for _, disk := range []string{"ssd", "essd"} {
				callers.Go(func() {
					client.Ask(t.Context(), append(manyTypes(50), backend.PriceQuery{Region: "r", Type: "type-0", Disk: disk}), time.Second)
					wantPriced(t, client, queries...)
				})
			}
		}
		callers.Wait()
		wantCalls(t, cloud, 50)
	})
}

func TestQuotesOutliveTheProcessAndSpotAgesSooner(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, cloud, spot := t.TempDir(), &pricer{list: "aws"}, backend.PriceQuery{Region: "r", Type: "large", Spot: true}
		for _, turn := range []struct {
			after time.Duration
			calls int64
		}{{0, 2}, {spotLife / 2, 0}, {spotLife, 1}, {onDemandLife, 2}} {
			time.Sleep(turn.after)
			wantPriced(t, run(t, dir, cloud, large, spot), large, spot)
			wantCalls(t, cloud, turn.calls)
		}

		time.Sleep(spotLife + time.Minute)
		wantPriced(t, run(t, dir, failing(backend.KindUnreachable), spot), spot)
		time.Sleep(spotLife)
		if quote, err := run(t, dir, failing(backend.KindUnreachable), spot).Quote(spot); err == nil {
			t.Errorf("a spot price of two hours ago still serves: %v", quote)
		}
	})
}

func TestListsAndEndpointsShareNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, cloud := t.TempDir(), &pricer{list: "aws"}
		NewBook(dir, func() {}).Client(cloud, "http://127.0.0.1:1").Ask(t.Context(), []backend.PriceQuery{large}, time.Second)
		run(t, dir, cloud, large)
		cloud.list = "aws-cn"
		run(t, dir, cloud, large)
		wantCalls(t, cloud, 3)
		cloud.list = ""
		if _, err := run(t, dir, cloud, large).Quote(large); !errors.Is(err, ErrNoList) {
			t.Errorf("got %v", err)
		}
		wantCalls(t, cloud, 0)
	})
}

func TestADamagedOrUnwritableCacheCostsOnlyTheAsking(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, cloud := t.TempDir(), &pricer{list: "aws"}
		run(t, dir, cloud, large)
		wantCalls(t, cloud, 1)
		files, _ := filepath.Glob(filepath.Join(dir, "*"))
		dated := func(at time.Time, quote string) string {
			return fmt.Sprintf(`{"at":%q,"quote":%s}`, at.Format(time.RFC3339), quote)
		}
		for _, damage := range []string{
			"", "\x00\xff", `{"at":`, "[]", "{}", dated(time.Now(), `{"currency":"USD"}`), dated(time.Now(), `{"currency":"USD","hourly":-1}`),
			dated(time.Now(), `{"currency":"\u001b[2J","hourly":1}`), dated(time.Now().Add(time.Hour), `{"currency":"USD","hourly":9}`),
		} {
			if err := os.WriteFile(files[0], []byte(damage), 0o600); err != nil {
				t.Fatal(err)
			}
			wantPriced(t, run(t, dir, cloud, large), large)
			wantPriced(t, run(t, dir, cloud, large), large)
			wantCalls(t, cloud, 1)
		}
		wantPriced(t, run(t, filepath.Join(files[0], "below-a-file"), cloud, large), large)
	})
}

func TestProcessesAtOnceKeepEachOthersQuotes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, cloud, queries := t.TempDir(), &pricer{list: "aws"}, manyTypes(20)
		var processes sync.WaitGroup
		processes.Go(func() { run(t, dir, cloud, queries[:15]...) })
		processes.Go(func() { run(t, dir, cloud, queries[:5]...); run(t, dir, cloud, queries[15:]...) })
		processes.Wait()
		cloud.calls.Store(0)
		wantPriced(t, run(t, dir, cloud, queries...), queries...)
		wantCalls(t, cloud, 0)
	})
}

func TestARefusalIsRememberedForItsLoginAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book, denied, queries := NewBook(t.TempDir(), func() {}), failing(backend.KindDenied), manyTypes(30)
		client := book.Client(denied, "")
		ask := func() { client.Ask(t.Context(), queries, time.Second) }
		ask()
		ask()
		wantCalls(t, denied, callsAtOnce)
		if _, err := client.Quote(queries[29]); backend.KindOf(err) != backend.KindDenied {
			t.Errorf("got %v", err)
		}
		client.Ask(t.Context(), []backend.PriceQuery{{Region: "r", Type: "large", Spot: true}}, time.Second)
		wantCalls(t, denied, 1)
		time.Sleep(refusalLasts)
		ask()
		wantCalls(t, denied, callsAtOnce)
		client.Retry()
		ask()
		wantCalls(t, denied, callsAtOnce)

		book.Client(&pricer{list: "aws"}, "").Ask(t.Context(), queries, time.Second)
		wantPriced(t, client, queries...)
	})
}

func TestATypeWithNoPriceIsNotAskedForAgainAndIsNeverFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, lacking := t.TempDir(), failing(backend.KindNotFound)
		free := &pricer{list: "other", answer: func(context.Context, backend.PriceQuery) (backend.Quote, error) {
			return backend.Quote{Currency: "USD"}, nil
		}}
		for _, cloud := range []*pricer{lacking, lacking, free} {
			if quote, err := run(t, dir, cloud, large).Quote(large); err == nil || errors.Is(err, ErrAwaited) {
				t.Errorf("got %v, %v", quote, err)
			}
		}
		wantCalls(t, lacking, 1)
	})
}

func TestAskingEndsWithPatienceAndHoldsNobodyElseUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		book := NewBook(t.TempDir(), func() {})
		silent, working := book.Client(hanging(), ""), book.Client(&pricer{list: "aws"}, "")
		go silent.Ask(t.Context(), manyTypes(30), time.Second)
		synctest.Wait()
		working.Ask(t.Context(), manyTypes(30), 2*time.Second)
		wantPriced(t, working, manyTypes(30)...)

		began := time.Now()
		silent.Ask(t.Context(), []backend.PriceQuery{large}, time.Second)
		if took := time.Since(began); took != time.Second {
			t.Errorf("took %s", took)
		}
	})
}

func TestOnlyANewAnswerRenewsPatience(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		run(t, dir, &pricer{list: "aws"}, manyTypes(200)...)
		time.Sleep(onDemandLife)
		began := time.Now()
		wantPriced(t, run(t, dir, failing(backend.KindUnreachable), manyTypes(200)...), manyTypes(200)...)
		if took := time.Since(began); took > 1100*time.Millisecond {
			t.Errorf("old quotes kept a failing cloud asked for %s", took)
		}

		unlisted := failing(backend.KindNotFound)
		run(t, t.TempDir(), unlisted, manyTypes(200)...)
		wantCalls(t, unlisted, 200)
	})
}
