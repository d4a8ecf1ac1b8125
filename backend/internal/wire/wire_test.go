package wire

import (
	"context"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/sim"
)

// admitted counts the calls that a gate lets through in a time.
func admitted(gate *Gate, within time.Duration) (calls int) {
	ctx, cancel := context.WithTimeout(context.Background(), within)
	defer cancel()
	for ; ; calls++ {
		leave, err := gate.Enter(ctx)
		if err != nil {
			return calls
		}
		leave()
	}
}

func TestAThrottledGateSlowsAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(backend.Budget{PerSecond: 10}, backend.Budget{InFlight: 4, PerSecond: 99, Burst: 5})
		want := func(about int) {
			t.Helper()
			if got := admitted(gate, 10*time.Second); got < about-2 || got > about+2 {
				t.Errorf("%d calls in 10 s, want about %d", got, about)
			}
		}
		want(105)
		gate.Throttled()
		gate.Throttled()
		want(50)
		time.Sleep(recoveryStep)
		want(101)
		time.Sleep(time.Second)
	})
}

func TestSuccessesWinTheBudgetBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		// callsIn makes calls to a cloud that takes limit of them a second, and counts them.
		callsIn := func(gate *Gate, span time.Duration, limit int) (calls, refused int) {
			inSecond := map[int64]int{}
			for end := time.Now().Add(span); time.Now().Before(end); calls++ {
				leave, _ := gate.Enter(t.Context())
				inSecond[time.Now().Unix()]++
				if inSecond[time.Now().Unix()] > limit {
					gate.Throttled()
					refused++
				} else {
					gate.succeeded()
				}
				leave()
			}
			return calls, refused
		}
		gate := NewGate(backend.Budget{}, backend.Budget{InFlight: 4, PerSecond: 48, Burst: 1})
		callsIn(gate, 10*time.Second, 0)
		if calls, _ := callsIn(gate, time.Minute, 0); calls > 3*60+1 {
			t.Errorf("%d calls in a minute to a cloud that refuses all", calls)
		}
		if calls, refused := callsIn(gate, time.Minute, 10); refused > calls/4 {
			t.Errorf("%d of %d calls were refused by a cloud that takes 10 a second", refused, calls)
		}
		callsIn(gate, 5*time.Second, 100)
		if calls, _ := callsIn(gate, time.Second, 100); calls < 47 {
			t.Errorf("%d calls a second, 5 s after the throttling ended", calls)
		}
	})
}

func TestWritesGoAheadOfRefresh(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(backend.Budget{}, backend.Budget{InFlight: 1, PerSecond: 100, Burst: 100})
		release, _ := gate.Enter(t.Context())
		var order []string
		var callers sync.WaitGroup
		for _, name := range []string{"refresh", "write"} {
			ctx := map[string]context.Context{"refresh": t.Context(), "write": Urgent(t.Context())}[name]
			callers.Go(func() {
				leave, _ := gate.Enter(ctx)
				order = append(order, name)
				leave()
			})
			synctest.Wait()
		}
		release()
		callers.Wait()
		if !slices.Equal(order, []string{"write", "refresh"}) {
			t.Errorf("order: %v", order)
		}
	})
}

func TestWhatIsKnownOfAnUnansweredWrite(t *testing.T) {
	const endpoint = "http://127.0.0.1:0"
	for name, test := range map[string]struct {
		address string
		serve   http.HandlerFunc
		kind    backend.Kind
		says    string
	}{
		"another address": {"http://127.0.0.2:0", nil, backend.KindUnreachable, "not this source's endpoint"},
		"a hang":          {endpoint, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done(); panic(http.ErrAbortHandler) }, backend.KindLost, ""},
		"a reset":         {endpoint, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }, backend.KindLost, "reset"},
		"a huge reply": {endpoint, func(w http.ResponseWriter, _ *http.Request) {
			for chunk, err := strings.Repeat("x", 1<<20), error(nil); err == nil; {
				_, err = io.WriteString(w, chunk)
			}
		}, backend.KindLost, "limit of 64 MiB"},
	} {
		synctest.Test(t, func(t *testing.T) {
			gate := NewGate(backend.Budget{}, backend.Budget{InFlight: 1, PerSecond: 1, Burst: 1})
			client := Client(backend.Connection{Endpoint: endpoint, Transport: sim.Direct(test.serve)}, gate)
			response, err := client.Post(test.address+"/?token=hush", "", nil)
			if err == nil {
				_ = response.Body.Close()
				t.Fatalf("%s was answered", name)
			}
			if got := Unanswered(err, true); got.Kind != test.kind || !strings.Contains(got.Message, test.says) || strings.Contains(got.Message, "hush") {
				t.Errorf("%s: %s: %v", name, got.Kind, got)
			}
		})
	}
}

func TestEveryTimeoutReadsAlike(t *testing.T) {
	for _, err := range []error{context.DeadlineExceeded, &net.OpError{Op: "read", Net: "tcp", Err: os.ErrDeadlineExceeded}} {
		if got := Unanswered(err, false); got.Message != "no answer in time" {
			t.Errorf("%v: got %v", err, got)
		}
	}
}

func TestOnlyPassingFaultsAreTriedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for kind, want := range map[backend.Kind]int{backend.KindThrottled: readTries, backend.KindUnreachable: readTries, backend.KindLogin: 1, backend.KindLost: 1} {
			tries := 0
			_, _ = Read(t.Context(), func() (int, error) {
				tries++
				return 0, backend.Errorf(kind, "no")
			})
			if tries != want {
				t.Errorf("%s: %d tries, want %d", kind, tries, want)
			}
		}
	})
}
