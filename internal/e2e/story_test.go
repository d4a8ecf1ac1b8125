//go:build unix

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"pooldeck/backend/sim"
	"pooldeck/internal/config"
	"pooldeck/internal/sandbox"
)

const (
	enter     = "\r"
	clearLine = "\x15"
)

func (m *machine) serve(options sandbox.Options) *sandbox.Sandbox {
	m.Helper()
	clouds, err := sandbox.Start(m.TempDir(), options)
	m.check(err)
	m.Cleanup(clouds.Close)
	m.env = append(m.env, "POOLDECK_CONFIG="+clouds.Config.Path)
	return clouds
}

func (m *machine) wantPool(cloud sim.Cloud, name, want string) {
	m.Helper()
	pools := cloud.Pools()
	pool := pools[slices.IndexFunc(pools, func(pool sim.Pool) bool { return pool.Cluster+"/"+pool.Name == name })]
	if got := fmt.Sprintf("%d/%d/%d, %d nodes, record %t", pool.Min, pool.Desired, pool.Max, pool.Nodes, pool.Record != ""); got != want {
		m.Fatalf("%s has %s, want %s", name, got, want)
	}
}

func (t *terminal) find(pool string) {
	t.Helper()
	t.press("/"+clearLine+pool+enter, `1 of \d+ pools[\s\S]*╭─ \S+/`+pool)
}

func TestAShiftOnCall(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	clouds := m.serve(sandbox.Options{Clouds: []string{"eks", "ack"}, Step: 200 * time.Millisecond})
	console := m.open(binary)

	console.see(`▸ gateway +orders +✖ failing .* 0/3 +3 nodes NotReady for 3 h`)
	console.see(`gpu +shop +✖ failing .* no g5.xlarge capacity`)
	console.see(`transcode +shop-sg`)
	console.press("f", `▸ ip-\S+ +✖ NotReady 3 h[\s\S]*R replace`)
	console.press("R", `Type gateway to confirm`)
	console.press("gateway"+enter, `succeeded, verified by the cluster`)
	console.see(`● ready`)
	console.press("\x1b", `▸ gateway .* 1/3 +2 nodes NotReady`)
	replaced := len(clouds.Writes())

	console.find("shop/web")
	console.press("s", `Desired +6`)
	console.press("8"+enter, `desired 6 → 8[\s\S]*Calls`)
	console.press("y"+enter, `web`)
	if writes := clouds.Writes(); len(writes) > replaced {
		t.Fatalf("y was enough on a protected source: %v", writes)
	}
	console.press(clearLine+"web"+enter, `▸ web .* warning .* 8/8 +ip-\S+ MemoryPressure`)
	m.wantPool(clouds.AWS, "shop/web", "2/8/20, 8 nodes, record false")

	console.find("shop-cn/api")
	console.press("Z", `desired 4 → 0[\s\S]*Apply\?`)
	console.press("y", `▸ api .* suspended .*0 \(was 4\)`)
	m.wantPool(clouds.ACK, "shop-cn/api", "-1/0/-1, 0 nodes, record true")
	console.press("W", `desired 0 → 4[\s\S]*Apply\?`)
	console.press("y", `▸ api .* ok .* 4/4`)
	console.press("3", `resume +api .* succeeded[\s\S]*suspend +api .* succeeded[\s\S]*scale +web .* succeeded`)
	m.wantPool(clouds.ACK, "shop-cn/api", "-1/4/-1, 4 nodes, record false")
	console.press("q", ``)
	console.wantExit(0)

	m.open(binary).press("3", `4 operations`)
}

func TestTheDemoShowsFiveCloudsAndLeavesNothing(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	console := m.open(binary, "--demo")
	console.see(`DEMO`)
	console.press("4", `aws-prod[\s\S]*`)
	for _, cloud := range config.Types {
		console.see(`\b` + cloud + `\b`)
	}
	console.press("q", ``)
	console.wantExit(0)
	if left, _ := os.ReadDir(m.home); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestTheTerminalIsRestoredAfterASignal(t *testing.T) {
	t.Parallel()
	for _, signal := range []string{"TERM", "INT", "HUP", "QUIT"} {
		m := newMachine(t)
		const script = `before=$(stty -g); sh -c 'echo $$ >pid; exec "$0" --demo' "$0"; [ "$before" = "$(stty -g)" ] && echo restored`
		shell := m.open("sh", "-c", script, binary)
		shell.see(`failing`)
		m.check(m.command("sh", "-c", "kill -"+signal+" $(cat pid)").Run())
		shell.wantExit(0)
		if shell.screen.IsAltScreen() || shell.screen.CursorHidden() {
			t.Errorf("after SIG%s:\n%s", signal, shell.text())
		}
	}
}

func TestACommandAsksBeforeItWrites(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.height = 50
	clouds := m.serve(sandbox.Options{Clouds: []string{"eks"}})
	declined := m.open(binary, "suspend", "dev/apps")
	declined.see(`Affects \d+ pods[\s\S]*Apply\? \[y/N\]`)
	declined.press(enter, `nothing was sent`)
	declined.wantExit(1)

	asked := m.open(binary, "scale", "dev/apps", "--desired", "+1")
	asked.see(`desired 3 → 4[\s\S]*Apply\?`)
	clouds.AWS.Resize(sim.Key{Region: "eu-central-1", Cluster: "dev", Name: "apps"}, 1, 5, 8)
	asked.press("y"+enter, `out of date[\s\S]*desired 5 → 6[\s\S]*Apply\?`)
	if writes := clouds.Writes(); len(writes) > 0 {
		t.Fatalf("sent: %v", writes)
	}
	asked.press("Yes"+enter, `succeeded`)
	asked.wantExit(0)
	m.wantPool(clouds.AWS, "dev/apps", "1/6/8, 6 nodes, record false")
}

func TestAWriteThatIsCutShortIsSettledLater(t *testing.T) {
	t.Parallel()
	for signal, code := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 4} {
		m := newMachine(t)
		m.width = 200
		clouds := m.serve(sandbox.Options{Clouds: []string{"eks"}})
		// The write lands, and no read after it is answered.
		landed, sent := make(chan struct{}), false
		clouds.Fronts["eks"].Inject(func(call sim.Call) sim.Fault {
			if sent {
				select {
				case <-landed:
				default:
					close(landed)
				}
				return sim.Hang
			}
			sent = strings.HasSuffix(call.Path, "/update-config")
			return sim.NoFault
		})
		command := m.open(binary, "suspend", "dev/apps", "--yes")
		<-landed
		m.check(command.process.Process.Signal(signal))
		command.wantExit(code)

		clouds.Fronts["eks"].Inject(nil)
		writes := len(clouds.Writes())
		next := m.open(binary, "wait")
		next.see(`1 +succeeded +suspend`)
		next.wantExit(0)
		m.wantPool(clouds.AWS, "dev/apps", "0/0/8, 0 nodes, record true")
		if len(clouds.Writes()) != writes {
			t.Errorf("settling wrote: %v", clouds.Writes()[writes:])
		}
	}
}
