package nubes

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	nubessim "pooldeck/backend/providers/nubes/sim"
	"pooldeck/backend/sim"
)

const (
	simURL = "http://127.0.0.1:0"
	realm  = "k8s-4-ext-nubes-ru/"
)

type account struct {
	*testing.T
	*provider
	cloud *nubessim.Cloud
	front *sim.Front
	// intercept answers in the cloud's place when it returns true.
	intercept func(http.ResponseWriter, *http.Request) bool
}

func demo(t *testing.T, name string, test func(*account)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			a := &account{T: t, cloud: nubessim.New(sim.Options{Step: 4 * time.Second})}
			a.front = &sim.Front{Cloud: a.cloud}
			conn := backend.Connection{Source: "nubes", Endpoint: simURL, UserAgent: "pooldeck/test", Transport: sim.Direct(a)}
			a.provider = New(conn, Options{TokenFile: must(a.cloud.WriteLogin(t.TempDir()))}).(*provider)
			test(a)
		})
	})
}

func (a *account) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if a.intercept == nil || !a.intercept(w, request) {
		a.front.ServeHTTP(w, request)
	}
}

// answer replaces the replies to the requests whose address holds part.
func (a *account) answer(part string, status int, body string) {
	a.intercept = func(w http.ResponseWriter, request *http.Request) bool {
		if !strings.Contains(request.URL.String(), part) {
			return false
		}
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
		return true
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// prints compares values by how they print, with a space between each two.
func (a *account) prints(want string, got ...any) {
	a.Helper()
	if printed := strings.TrimSpace(fmt.Sprintln(got...)); printed != want {
		a.Errorf("got %s, want %s", printed, want)
	}
}

func (a *account) mentions(got any, words ...string) {
	a.Helper()
	for _, word := range words {
		if !strings.Contains(fmt.Sprint(got), word) {
			a.Errorf("%v does not mention %q", got, word)
		}
	}
}

func (a *account) hidesSecrets(shown ...any) {
	a.Helper()
	for _, secret := range []string{"sandbox-api-key", "sandbox-git-password", "eyJ"} {
		if text := fmt.Sprintf("%+v", shown); strings.Contains(text, secret) {
			a.Errorf("%s shows in %s", secret, text)
		}
	}
}

func typed(address string) backend.Ref {
	cluster, pool, _ := strings.Cut(address, "/")
	return backend.Ref{Address: backend.Address{Source: "nubes", Cluster: cluster, Pool: pool}}
}

func (a *account) pool(address string) backend.Pool { return must(a.Pool(a.Context(), typed(address))) }

func (a *account) change(action backend.Action, address string) backend.Change {
	pool := a.pool(address)
	change := backend.Change{Action: action, Pool: pool, After: pool.Spec}
	if pool.Rules.Memory == backend.MemoryNative {
		change.After.Asleep = action == backend.Suspend
	} else if action == backend.Suspend {
		change.After.Sizes = pool.Rules.Sizes.Suspended(pool.Sizes)
	}
	return change
}

func (a *account) scale(address string, desired int) backend.Change {
	change := a.change(backend.Scale, address)
	change.After.Sizes = backend.Sizes{Mode: backend.Fixed, Desired: backend.Known(desired)}
	return change
}

func (a *account) preview(change backend.Change) backend.Preview {
	return must(a.Preview(a.Context(), change))
}

// apply keeps only what a journal would have after a crash: the checkpoint.
func (a *account) apply(change backend.Change) (backend.Sent, error) {
	sent := backend.Sent{Action: change.Action, Ref: change.Pool.Ref, At: time.Now()}
	change.Checkpoint = func(receipt backend.Receipt) error {
		sent.Receipt = receipt
		return nil
	}
	_, err := a.Apply(a.Context(), change)
	return sent, err
}

func (a *account) outcome(sent backend.Sent) (task backend.Task) {
	for task = must(a.Task(a.Context(), sent)); task.State == backend.TaskRunning; task = must(a.Task(a.Context(), sent)) {
		time.Sleep(5 * time.Second)
	}
	return task
}

func (a *account) succeeds(change backend.Change) {
	a.Helper()
	a.prints("[] done", a.preview(change).Refusals, a.outcome(must(a.apply(change))).State)
}

// others is all that the cloud holds but for one pool's sizes.
func (a *account) others(name string) string {
	pools := a.cloud.Pools()
	for i, pool := range pools {
		if pool.Name == name {
			pools[i].Min, pools[i].Desired, pools[i].Max, pools[i].Nodes = 0, 0, 0, 0
		}
	}
	return fmt.Sprint(pools)
}

func (a *account) runs() (count int) {
	for _, call := range a.front.Writes() {
		if strings.HasSuffix(call.Path, "/run") {
			count++
		}
	}
	return count
}
