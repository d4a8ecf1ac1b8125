package views

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
	"pooldeck/backend/kube"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
	"pooldeck/keymap"
	"pooldeck/themes"
	"pooldeck/views/widgets"
)

// now is the clock of every frame.
var now = time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	m.Run()
}

// fixture is a small fleet, all of whose text from clouds, clusters and people ends in tail.
type fixture struct {
	env      Env
	tail     string
	snapshot *fleet.Snapshot
	journal  *Journal
	// gpu is failing, web is being scaled, and batch is suspended.
	gpu, web, batch *backend.Pool
}

func newEnv(width, height int, profile colorprofile.Profile) Env {
	keys, _ := keymap.New(nil)
	theme := widgets.NewTheme(themes.Choice{}.Styles(true, profile), false)
	return Env{Theme: theme, Keys: keys, Now: now, Spin: theme.Busy.Text("◐"), Width: width, Height: height - 2}
}

func newFixture(env Env, tail string) *fixture {
	f := &fixture{env: env, tail: tail}
	f.gpu, f.web, f.batch = f.pool("gpu", 1, 4, 8), f.pool("web", 2, 6, 20), f.pool("batch", 0, 0, 10)
	f.gpu.Health, f.gpu.Ready, f.gpu.Inside.Pending = backend.HealthFailing, backend.Known(1), backend.Known(2)
	f.gpu.Gaps, f.gpu.Owner = []string{"Its activities were denied." + tail}, &backend.Owner{Kind: "Terraform" + tail, Name: "shop" + tail}
	f.gpu.Issues = []backend.Issue{{
		Severity: backend.HealthFailing, Code: "NoCapacity" + tail, Cause: "There is no capacity in the zone." + tail, Brief: "no capacity" + tail,
		Message: "We do not have enough g5.xlarge in eu-west-1a." + tail, Hint: "Clone it with other types." + tail, Fix: backend.Clone,
		Since: now.Add(-40 * time.Minute), Pods: []string{"ml/train-0" + tail, "ml/train-1" + tail},
	}}
	record := &backend.Record{Sizes: f.web.Sizes, At: now.Add(-50 * time.Hour), Actor: "ann" + tail, Note: "for the weekend" + tail}
	f.batch.State, f.batch.Suspension = backend.StateSuspended, &backend.Suspension{Record: record, Holds: true, InCloud: true}
	f.gpu.Cost, f.batch.Cost = &backend.Money{Amount: 4.492, Currency: "USD"}, &backend.Money{Currency: "USD"}

	expired := &backend.Error{Kind: backend.KindLogin, Message: "the session has expired" + tail, Remedy: "log in again" + tail, Command: []string{"sign-in" + tail}}
	f.snapshot = &fleet.Snapshot{
		Pools: []*backend.Pool{f.batch, f.gpu, f.web},
		Clusters: []*backend.Cluster{{
			Ref: f.gpu.ClusterRef(), Status: "ACTIVE" + tail, State: backend.StateActive, Health: backend.HealthFailing, Version: "1.34" + tail, Tags: f.gpu.Tags,
		}},
		Sources: []fleet.SourceStatus{
			{Name: f.gpu.Source, Type: "cloud", Login: "profile prod" + tail, Protected: true, Regions: []fleet.RegionStatus{{Name: f.gpu.Region, Read: now, Clusters: 1, Pools: 3}}},
			{Name: "dev" + tail, Type: "cloud", Login: "profile dev" + tail, Regions: []fleet.RegionStatus{{Failure: expired}}},
		},
	}
	f.journal = NewJournal([]*store.Operation{
		{
			ID: 2, Batch: "b2", At: now, Actor: "ann" + tail, Action: backend.Scale, Ref: f.web.Ref, Outcome: store.Running,
			Summary: "desired 5 → 6" + tail, Progress: "5 of 6 Ready" + tail, Reason: "sale" + tail, Command: "pooldeck scale web --desired 6" + tail,
		},
		{ID: 1, Batch: "b1", At: now.Add(-time.Minute), Ended: now, Actor: "bo" + tail, Action: backend.Scale, Ref: f.gpu.Ref, Outcome: store.Failed, Error: "quota spent" + tail},
	}, nil)
	return f
}

func (f *fixture) pool(name string, least, desired, most int) *backend.Pool {
	tail, nodes := f.tail, backend.Known(desired)
	return &backend.Pool{
		Ref: backend.Ref{Address: backend.Address{Source: "prod" + tail, Region: "eu-west-1" + tail, Cluster: "shop" + tail, Pool: name + tail}},
		Spec: backend.Spec{
			Sizes:  backend.Sizes{Mode: backend.Bounded, Min: backend.Known(least), Desired: nodes, Max: backend.Known(most)},
			Taints: []backend.Taint{{Key: "dedicated" + tail, Value: name + tail, Effect: backend.NoExecute}},
			Labels: map[string]string{"role" + tail: name + tail}, Settings: map[string]string{"max-unavailable": "1" + tail},
		},
		Status: "ACTIVE" + tail, State: backend.StateActive, Health: backend.HealthOK, Seen: now, Created: now.Add(-900 * time.Hour),
		Machines: nodes, Total: nodes, Ready: nodes, ReadyFrom: backend.ByCluster, Inside: &backend.ClusterFacts{CPU: backend.Usage{Requested: 7, Allocatable: 10}},
		InstanceTypes: []string{"g5.xlarge" + tail}, Subnets: []string{"subnet-a" + tail}, Version: "1.34" + tail, Tags: map[string]string{"team" + tail: "ml" + tail},
		Rules: backend.Rules{
			Actions: []backend.Action{
				backend.Scale, backend.Suspend, backend.Resume, backend.SetTaints, backend.SetLabels, backend.Tune, backend.Clone, backend.Delete, backend.Cordon, backend.Replace,
			},
			Settings: []backend.Setting{
				{Key: "max-unavailable", Help: "nodes that an upgrade takes at once" + tail, Least: 1, Most: 100},
				{Key: "repair", Help: "replace dead nodes", Choices: []string{"on" + tail, "off"}},
			},
		},
	}
}

// otherKinds puts a NodePool at its limit, a static one and a weighted group in place of the pools, but for web.
func (f *fixture) otherKinds() (dynamic, static, weighted *backend.Pool) {
	limits := func(pairs ...string) (all backend.Limits) {
		for pair := range slices.Chunk(pairs, 2) {
			all = all.With(pair[0], pair[1])
		}
		return all
	}
	ofKind := func(kind backend.PoolKind, name string, nodes int) *backend.Pool {
		pool := f.pool(name, 0, nodes, 0)
		pool.Kind, pool.Pool, pool.Settings = kind, kind.Prefix()+pool.Pool, nil
		pool.Rules.Controlled, pool.Rules.TraitsOnNodes = kind == backend.InCluster, kind == backend.SelfManaged
		return pool
	}
	dynamic, static, weighted = ofKind(backend.InCluster, "general", 4), ofKind(backend.InCluster, "fixed", 2), ofKind(backend.SelfManaged, "render", 0)
	dynamic.Sizes = backend.Sizes{Mode: backend.Limited, Limits: limits("cpu", "64", "memory", "128Gi", "example.com/fpga"+f.tail, "2"+f.tail)}
	dynamic.Makeup = &backend.Makeup{
		Use: limits("cpu", "32", "memory", "128Gi", "nodes", "4"), Full: []string{"memory"},
		Spot: 3, Drifted: 1, Budgets: []string{"10% at a time" + f.tail}, AnyType: true,
	}
	dynamic.Health, dynamic.Issues = backend.HealthFailing, []backend.Issue{{Severity: backend.HealthFailing, Cause: "It is at its limit."}}
	static.Sizes = backend.Sizes{Mode: backend.Fixed, Desired: backend.Known(2), Limits: limits("nodes", "5")}
	static.Makeup = &backend.Makeup{Use: limits("cpu", "8", "memory", "32Gi", "nodes", "2")}
	weighted.Sizes = backend.Sizes{Mode: backend.Bounded, Min: backend.Known(4), Desired: backend.Known(12), Max: backend.Known(32), Unit: "unit"}
	weighted.Units, weighted.Total, weighted.Machines, weighted.Ready = backend.Known(12), backend.Known(3), backend.Known(3), backend.Known(3)
	weighted.ReadyFrom, weighted.Inside, weighted.Taints, weighted.Labels = backend.ByCloud, nil, nil, nil

	f.snapshot.Pools = []*backend.Pool{weighted, static, dynamic, f.web}
	f.snapshot.Clusters[0].Unpooled, f.snapshot.Clusters[0].Gaps = backend.Known(2), []string{"Its other groups cannot be seen." + f.tail}
	return dynamic, static, weighted
}

// withOtherKinds is a scene of the fleet that has them.
func withOtherKinds(scene func(f *fixture) view) func(f *fixture) view {
	return func(f *fixture) view {
		f.otherKinds()
		return scene(f)
	}
}

func (f *fixture) setup() Setup { return Setup{ConfigPath: "/home/ann/config.yaml" + f.tail} }

func (f *fixture) failure() error { return errors.New("access denied" + f.tail) }

func (f *fixture) nodes() NodesRead {
	node := func(name string, live *kube.LiveNode) kube.Node {
		machine := backend.Node{ID: "i-" + name + f.tail, Name: "ip-10-0-" + name + f.tail, Zone: "eu-west-1a" + f.tail, Type: "g5.xlarge" + f.tail, Launched: now.Add(-5 * time.Hour)}
		return kube.Node{Node: machine, Live: live}
	}
	usage := backend.Usage{Requested: 95, Allocatable: 100}
	return NodesRead{f.gpu.Ref, fleet.NodeReport{
		Nodes: []kube.Node{
			node("1", &kube.LiveNode{Readiness: kube.Readiness{Ready: true}, Pods: backend.Known(12), CPU: usage, Memory: usage}),
			node("2", &kube.LiveNode{Readiness: kube.Readiness{Since: now.Add(-3 * time.Hour), Reason: "Kubelet stopped." + f.tail}, MissingTaints: f.gpu.Taints}),
		},
		Pending: []kube.PendingPod{{Name: "ml/train-0" + f.tail, Reason: "Insufficient gpu" + f.tail, Since: now.Add(-time.Hour)}},
		Via:     "context shop" + f.tail,
	}}
}

func (f *fixture) targets(pools ...*backend.Pool) Targets {
	return NewTargets(Subject{Pools: pools}, f.snapshot)
}

// plan is a plan dialog that has been given its plan.
func (f *fixture) plan(request ops.Request, pools ...*backend.Pool) *Plan {
	targets, plan := f.targets(pools...), &ops.Plan{}
	request = targets.Aim(request)
	for _, pool := range pools {
		step := ops.Draft(pool, request)
		step.Calls, step.Command = []string{"UpdatePool" + f.tail}, "pooldeck "+string(request.Action)+" "+pool.String()
		plan.Steps = append(plan.Steps, step)
	}
	dialog := NewPlan()
	impact := &ops.Impact{Step: plan.Steps[0], Checked: true, Lines: []string{"3 pods of Deployment web lose their nodes." + f.tail}}
	f.tell(dialog, Propose{Targets: targets, Request: request}, Planned{Plan: plan}, ImpactRead{ReadImpact{Plan: plan}, []*ops.Impact{impact}})
	return dialog
}

// view is a screen or a dialog.
type view interface {
	Update(tea.Msg) tea.Cmd
	View() []Text
}

// tell gives a view its Env, and then messages. An action stands for its key, and a string is typed.
func (f *fixture) tell(v view, messages ...tea.Msg) view {
	v.Update(f.env)
	for _, msg := range messages {
		switch msg := msg.(type) {
		case keymap.Action:
			v.Update(Key{Action: msg})
		case string:
			for _, letter := range msg {
				press := tea.KeyPressMsg{Code: letter, Text: strings.Trim(string(letter), "\t\r")}
				v.Update(Key{press, f.env.Keys.Pressed(press)})
			}
		default:
			v.Update(msg)
		}
	}
	return v
}

func (f *fixture) screen(s Screen, messages ...tea.Msg) view {
	samples := SamplesRead{f.gpu.Ref: {
		{At: now.Add(-time.Hour), Desired: backend.Known(2), Ready: backend.Known(2), ReadyFrom: backend.ByCluster},
		{At: now.Add(-30 * time.Minute), Desired: backend.Known(4), Ready: backend.Known(1), ReadyFrom: backend.ByCluster},
	}}
	return f.tell(s, append([]tea.Msg{FleetChanged{f.snapshot}, JournalChanged{f.journal}, samples}, messages...)...)
}

func (f *fixture) pools(messages ...tea.Msg) view {
	return f.screen(NewPools(f.setup()), messages...)
}

func (f *fixture) paste(text string) tea.PasteMsg { return tea.PasteMsg{Content: text + f.tail} }

// frame is a view as the root model shows it, but for the screen behind a dialog.
func (f *fixture) frame(v view) string {
	lines := v.View()
	if screen, ok := v.(Screen); ok {
		header := Header{Env: f.env, Sources: f.snapshot.Sources, Journal: f.journal, Spend: NewSpend(f.snapshot)}
		lines = slices.Concat([]Text{header.View()}, lines, []Text{widgets.Space(1).With(screen.Footer()).Clip(f.env.Width)})
	}
	return f.env.Frame(lines)
}
