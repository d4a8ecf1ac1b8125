package ops_test

import (
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

func TestEverySizeMayBeRelative(t *testing.T) {
	known := backend.Known
	pool := func(sizes backend.Sizes, rules backend.SizeRules) *backend.Pool {
		return &backend.Pool{Spec: backend.Spec{Sizes: sizes}, Total: known(3), Rules: backend.Rules{Actions: []backend.Action{backend.Scale, backend.Resume}, Sizes: rules}}
	}
	sizes := backend.Sizes{Mode: backend.Bounded, Min: known(1), Desired: known(3), Max: known(10)}
	bounded, asleep := pool(sizes, backend.SizeRules{}), pool(backend.SizeRules{}.Suspended(sizes), backend.SizeRules{})
	asleep.Suspension = &backend.Suspension{Record: &backend.Record{Sizes: sizes}, Holds: true, InCloud: true}
	zonal := pool(backend.Sizes{Mode: backend.Fixed, Desired: known(6)}, backend.SizeRules{Zones: 3, CanSwitch: true})
	limited := pool(backend.Sizes{Mode: backend.Limited, Limits: backend.Limits("").With("cpu", "15").With("memory", "100Gi").With("pods", "800")}, backend.SizeRules{})

	for _, test := range []struct {
		pool        *backend.Pool
		typed, want string
	}{
		{bounded, "desired=+50%", "desired 3 → 5"},
		{bounded, "desired=-50%", "desired 3 → 2"},
		{bounded, "desired=+1%", "desired 3 → 4"},
		{bounded, "min=+3", "min 1 → 4, desired 3 → 4"},
		{bounded, "min=-100% max=+10%", "min 1 → 0, max 10 → 11"},
		{bounded, "desired=+300% max=+2", "desired 3 → 12, max 10 → 12"},
		{bounded, "min=-2", "1 -2 would be a negative size"},
		{bounded, "min=+10", "min 11 would be above max 10"},
		{asleep, "desired=+100% min=+1", "min 0 → 2, desired 0 → 6"},
		{zonal, "desired=+10%", "desired 6 → 9"},
		{zonal, "min=+1", "it has no min or max"},
		{limited, "cpu=+50%", "15 → 23"},
		{limited, "cpu=+985", "15 → 1000"},
		{limited, "memory=-25%", "100Gi → 75Gi"},
		{limited, "memory=+28Gi", "100Gi → 128Gi"},
		{limited, "nodes=+2", "no nodes limit for +2 to count from"},
	} {
		var resize backend.Resize
		for word := range strings.FieldsSeq(test.typed) {
			name, text, _ := strings.Cut(word, "=")
			var err error
			if size := map[string]*backend.Amount{"min": &resize.Min, "desired": &resize.Desired, "max": &resize.Max}[name]; size != nil {
				*size, err = ops.ParseAmount(text)
			} else {
				resize.Limits, err = ops.ParseLimits([]string{word})
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		step := ops.Draft(test.pool, ops.Request{Action: backend.Scale, Resize: resize})
		if got := step.Summary + ops.Explain(step.Refusals); !strings.Contains(got, test.want) {
			t.Errorf("%s with %s: got %q, want %q", test.pool.Sizes, test.typed, got, test.want)
		}
	}
}

func TestAFormTakesRelativeSizes(t *testing.T) {
	known := backend.Known
	bounded := ops.SizeForm{From: backend.Sizes{Mode: backend.Bounded, Min: known(1), Desired: known(3), Max: known(4)}}
	limited := ops.SizeForm{From: backend.Sizes{Mode: backend.Limited, Limits: backend.Limits("").With("cpu", "8")}}
	for want, reading := range map[string]ops.SizeReading{
		"--min 4 --desired 5 --max 5": bounded.Read(map[string]string{ops.DesiredField: " +50% ", ops.MinField: "+3"}),
		"--limit cpu=12":              limited.Read(map[string]string{"cpu limit": "+50%"}),
	} {
		if got := strings.Join(reading.Changed.Flags(), " "); got != want || reading.Err != nil {
			t.Errorf("got %q, %v; want %q", got, reading.Err, want)
		}
	}
}

func TestALimitWrittenWithAPlusIsRestoredWhole(t *testing.T) {
	with := func(cpu string) backend.Sizes {
		return backend.Sizes{Mode: backend.Limited, Limits: backend.Limits("").With("cpu", cpu)}
	}
	got, err := backend.ResizeTo(with("+16"), with("64")).Apply(with("64"), &backend.Pool{})
	if err != nil || got != with("16") {
		t.Errorf("got %s, %v", got, err)
	}
}
