package kube

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	kubesim "pooldeck/backend/kube/sim"
	"pooldeck/backend/sim"
)

// asCloud lets a Front stand before a Kubernetes API.
type asCloud struct {
	sim.Cloud
	api http.Handler
}

func (c asCloud) ServeHTTP(w http.ResponseWriter, request *http.Request) { c.api.ServeHTTP(w, request) }
func (asCloud) IsWrite(request *http.Request) bool                       { return request.Method != http.MethodGet }
func (asCloud) Throttle(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Retry-After", "1")
	w.WriteHeader(http.StatusTooManyRequests)
}

func shopAPI(nodesPerPool int) http.Handler {
	var machines []sim.Machine
	for _, pool := range []string{"web", "batch"} {
		for n := range nodesPerPool {
			machines = append(machines, sim.Machine{Name: fmt.Sprint(pool, "-", n), Pool: pool, Type: "m6i.large", Labels: map[string]string{"pool": pool}})
		}
	}
	return kubesim.New(3*time.Second).Cluster("shop", func() []sim.Machine { return machines })
}

func inShop(t *testing.T, test func(*testing.T, *Client, *sim.Front)) {
	synctest.Test(t, func(t *testing.T) {
		front := &sim.Front{Cloud: asCloud{api: shopAPI(3)}}
		test(t, connectTo(t, front), front)
	})
}

func wantRemaining(t *testing.T, client *Client, nodes []string, want int) {
	t.Helper()
	got, err := client.Remaining(t.Context(), nodes)
	check(t, err)
	if got != want {
		t.Errorf("%d pods remain on %v, want %d", got, nodes, want)
	}
}

func drainErr(t *testing.T, client *Client, nodes []string) error {
	_, err := client.Drain(t.Context(), nodes, nil)
	return err
}

func TestDrainCordonsAllBeforeItEvicts(t *testing.T) {
	inShop(t, func(t *testing.T, client *Client, front *sim.Front) {
		nodes := []string{"batch-0", "batch-1"}
		wantRemaining(t, client, nodes, 6)
		var said []string
		left, err := client.Drain(t.Context(), nodes, func(status string, _ *backend.Block) { said = append(said, status) })
		check(t, err)
		if !left.None() {
			t.Errorf("it was %s", left)
		}
		wantRemaining(t, client, nodes, 0)
		var methods []string
		for _, call := range front.Writes() {
			methods = append(methods, call.Method)
		}
		if want := append([]string{"PATCH", "PATCH"}, slices.Repeat([]string{"POST"}, 6)...); !slices.Equal(methods, want) {
			t.Errorf("writes: %v", front.Writes())
		}
		wantWords(t, strings.Join(said, "\n"), "cordoned 2 nodes", "6 pods left on 2 nodes")

		check(t, client.Cordon(t.Context(), nodes[:1], false))
		cordoned, err := client.Cordoned(t.Context(), nodes)
		check(t, err)
		if cordoned["batch-0"] || !cordoned["batch-1"] {
			t.Errorf("cordoned: %v", cordoned)
		}
	})
}

func TestUncordoningCallsOffADrain(t *testing.T) {
	inShop(t, func(t *testing.T, client *Client, front *sim.Front) {
		ended := make(chan error)
		go func() { ended <- drainErr(t, client, []string{"web-0", "batch-0"}) }()
		time.Sleep(time.Minute + blockedPause/2)
		check(t, client.Cordon(t.Context(), []string{"batch-0"}, false))
		sent := len(front.Writes())
		wantFailure(t, <-ended, backend.KindRejected, "cancelled, because someone uncordoned", "batch-0", "other nodes")
		if writes := front.Writes()[sent:]; len(writes) > 0 {
			t.Errorf("it went on evicting: %v", writes)
		}
	})
}

func TestBlockedDrainNamesTheBudget(t *testing.T) {
	inShop(t, func(t *testing.T, client *Client, _ *sim.Front) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		started, last := time.Now(), ""
		left, err := client.Drain(ctx, []string{"web-0"}, func(status string, block *backend.Block) { last = fmt.Sprint(status, " ", block) })
		wantFailure(t, err, backend.KindLost, "1 pod left", "disruption budget shop/checkout", "stay cordoned")
		wantWords(t, last, "disruption budget shop/checkout", "blocked by budget shop/checkout")
		wantWords(t, fmt.Sprint(left.Block), "blocked by budget shop/checkout")
		if waited := time.Since(started); waited != time.Minute {
			t.Errorf("it returned after %v", waited)
		}
	})
}

func TestDrainOutlastsPassingFaults(t *testing.T) {
	for _, fault := range sim.Faults {
		inShop(t, func(t *testing.T, client *Client, front *sim.Front) {
			struck := map[string]bool{}
			front.Inject(func(call sim.Call) sim.Fault {
				if struck[call.Path] || strings.Contains(call.Path, "/nodes/") {
					return sim.NoFault
				}
				struck[call.Path] = true
				return fault
			})
			if err := drainErr(t, client, []string{"batch-0"}); err != nil {
				t.Fatalf("%s: %v", fault, err)
			}
			wantRemaining(t, client, []string{"batch-0"}, 0)
		})
	}
}

func TestUnansweredCordonIsLostAndNotRepeated(t *testing.T) {
	for _, fault := range sim.Faults {
		inShop(t, func(t *testing.T, client *Client, front *sim.Front) {
			front.Inject(func(call sim.Call) sim.Fault {
				if call.Write && strings.HasSuffix(call.Path, "web-1") {
					return fault
				}
				return sim.NoFault
			})
			kind := backend.KindLost
			if fault == sim.Throttle {
				kind = backend.KindThrottled
			}
			wantFailure(t, client.Cordon(t.Context(), []string{"web-0", "web-1"}, true), kind, "web-1", "already cordoned: web-0")
			if writes := front.Writes(); len(writes) != 2 {
				t.Errorf("%s: %v", fault, writes)
			}
		})
	}
}

func TestUnknownNodeStopsEveryWrite(t *testing.T) {
	inShop(t, func(t *testing.T, client *Client, front *sim.Front) {
		wantFailure(t, drainErr(t, client, []string{"batch-0", "typo"}), backend.KindNotFound, "typo")
		wantFailure(t, drainErr(t, client, []string{"batch-0", ""}), backend.KindNotFound, "no name")
		if writes := front.Writes(); len(writes) > 0 {
			t.Error(writes)
		}
	})
}

func TestReadFollowsPagesAndDoesWithoutBudgets(t *testing.T) {
	const nodes = 60
	api := shopAPI(nodes)
	inventory, err := connectTo(t, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if strings.Contains(request.URL.Path, "poddisruptionbudgets") {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		api.ServeHTTP(w, request)
	})).Read(t.Context())
	check(t, err)
	impacts, err := inventory.Impact([]Target{shrink("web", nodes)})
	check(t, err)
	if got := impacts[0]; got.Pods != 3*nodes+3 || got.BudgetsUnread == "" {
		t.Errorf("%+v", got)
	}
}

func TestReadGivesUpOnEndlessPages(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pages := 0
		_, err := connectTo(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			pages++
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"apiVersion":"v1","kind":"NodeList","metadata":{"continue":"%d"}}`, pages)
		})).Read(t.Context())
		wantFailure(t, err, backend.KindUnreachable, "did not end")
	})
}
