package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"pooldeck/backend/sim"
	"pooldeck/internal/sandbox"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"pooldeck": func() { os.Exit(Main()) }})
}

type cloudsKey struct{}

// Each script has an empty home and a sandbox of its own.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			clouds, err := sandbox.Start(env.WorkDir+"/clouds", sandbox.Options{})
			if err != nil {
				return err
			}
			env.Defer(clouds.Close)
			env.Values[cloudsKey{}] = clouds
			env.Setenv("HOME", env.WorkDir+"/home")
			env.Setenv("POOLDECK_CONFIG", clouds.Config.Path)
			env.Setenv("CHAT_URL", clouds.Chat.URL)
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "cloud": cloud, "fields": fields, "chat": chat},
	})
}

// exits CODE ARG… runs pooldeck.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec("pooldeck", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// fields NAME… checks that the first row of the JSON on stdout has them.
func fields(ts *testscript.TestScript, _ bool, names []string) {
	var rows []map[string]json.RawMessage
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &rows))
	for _, name := range names {
		if len(rows) == 0 || rows[0][name] == nil {
			ts.Fatalf("there is no field %s", name)
		}
	}
}

// cloud looks at the sandbox, or changes it as someone else would.
func cloud(ts *testscript.TestScript, _ bool, args []string) {
	clouds := ts.Value(cloudsKey{}).(*sandbox.Sandbox)
	if args[0] == "untouched" {
		if writes := clouds.Writes(); len(writes) > 0 {
			ts.Fatalf("writes were sent: %v", writes)
		}
		return
	}
	front := clouds.Fronts[args[0]]
	if args[1] == "prices" {
		// Writes are held back until a price has been asked for, which then "come" or "hang".
		asked := false
		front.Inject(func(call sim.Call) sim.Fault {
			isPrice := strings.HasSuffix(call.Target, "GetProducts")
			switch asked = asked || isPrice; {
			case call.Write && !asked:
				return sim.Throttle
			case isPrice && args[2] == "hang":
				return sim.Hang
			}
			return sim.NoFault
		})
		return
	}
	if args[1] == "expires" {
		front.Cloud.SetLoginExpired(true)
		return
	}
	if args[2] == "denies" {
		clouds.AWS.Kube(args[1]).Deny(args[3:]...)
		return
	}
	if args[2] == "holds" {
		clouds.AWS.Karpenter(args[1]).SetDoNotDisrupt(args[3], true)
		return
	}
	pools := front.Cloud.Pools()
	i := slices.IndexFunc(pools, func(pool sim.Pool) bool { return pool.Cluster+"/"+pool.Name == args[1] })
	if i < 0 {
		ts.Fatalf("the cloud has no pool %s", args[1])
	}
	switch pool := pools[i]; args[2] {
	case "has":
		got := strings.TrimSpace(fmt.Sprintf("%d/%d/%d %s", pool.Min, pool.Desired, pool.Max, strings.Join(pool.Taints, " ")))
		if want := strings.Join(args[3:], " "); got != want {
			ts.Fatalf("%s has %s, want %s", args[1], got, want)
		}
	case "is-poisoned":
		const poison = "\x1b]0;title\x07\u009b2J\u202e"
		front.Cloud.SetRecord(pool.Key, poison)
	default:
		ts.Fatalf("the cloud cannot %s", args[2])
	}
}

// chat configured has the config post to the URL in HOOK. chat got N counts the posts, and prints them.
func chat(ts *testscript.TestScript, _ bool, args []string) {
	clouds := ts.Value(cloudsKey{}).(*sandbox.Sandbox)
	if args[0] == "configured" {
		ts.Check(os.WriteFile(clouds.Config.Path, []byte(ts.ReadFile(clouds.Config.Path)+"notify: {urlEnv: HOOK}\n"), 0o600))
		return
	}
	posts := clouds.Chat.Posts()
	for _, post := range posts {
		fmt.Fprintf(ts.Stdout(), "%s\n%s\n", post.Text, post.Operations)
	}
	if strconv.Itoa(len(posts)) != args[1] {
		ts.Fatalf("the chat got %d posts, want %s", len(posts), args[1])
	}
}
