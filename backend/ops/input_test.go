package ops_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

func TestDraftScale(t *testing.T) {
	known := backend.Known
	pool := func(sizes backend.Sizes, rules backend.SizeRules) *backend.Pool {
		return &backend.Pool{Spec: backend.Spec{Sizes: sizes}, Total: known(4), Rules: backend.Rules{Actions: []backend.Action{backend.Scale}, Sizes: rules}}
	}
	bounded := pool(backend.Sizes{Mode: backend.Bounded, Min: known(2), Desired: known(4), Max: known(6)}, backend.SizeRules{LeastMax: 1, Most: 450})
	fixed := pool(backend.Sizes{Mode: backend.Fixed, Desired: known(4)}, backend.SizeRules{CanSwitch: true})
	legacy := pool(backend.Sizes{Mode: backend.Fixed}, backend.SizeRules{})
	autoscaled := pool(backend.Sizes{Mode: backend.Autoscaled, Min: known(1), Max: known(9)}, backend.SizeRules{CanSwitch: true})
	replicas := pool(backend.Sizes{Mode: backend.Fixed, Desired: known(3)}, backend.SizeRules{Only: []int{1, 3, 5, 7}})
	by := func(n int) backend.Amount { return backend.Amount{N: n, Given: true, Relative: true} }

	for _, test := range []struct {
		pool   *backend.Pool
		resize backend.Resize
		want   string
	}{
		{bounded, backend.Resize{Desired: by(2)}, "desired 4 → 6"},
		{bounded, backend.Resize{Min: ops.Exactly(5)}, "min 2 → 5, desired 4 → 5"},
		{bounded, backend.Resize{Max: ops.Exactly(3)}, "desired 4 → 3, max 6 → 3"},
		{bounded, backend.Resize{Desired: ops.Exactly(4)}, "skipped: it already has min 2, desired 4, max 6"},
		{bounded, backend.Resize{Desired: ops.Exactly(9)}, "refused: desired 9 is above max 6; add --max 9"},
		{bounded, backend.Resize{Desired: ops.Exactly(0)}, "refused: desired 0 is below min 2; add --min 0"},
		{bounded, backend.Resize{Min: ops.Exactly(7)}, "refused: min 7 would be above max 6; add --max 7, or lower --min"},
		{bounded, backend.Resize{Desired: by(-5)}, "refused: 4 -5 would be a negative size; the most that can be taken off is 4"},
		{bounded, backend.Resize{Min: ops.Exactly(0), Max: ops.Exactly(0)}, "refused: this cloud's smallest max is 1; raise --max, or suspend the pool"},
		{bounded, backend.Resize{Max: ops.Exactly(451)}, "refused: 451 is above this cloud's limit of 450; choose a smaller size"},
		{bounded, backend.Resize{Autoscaling: backend.Off}, "refused: this pool has no autoscaling switch; leave out --autoscaling"},
		{fixed, backend.Resize{Min: ops.Exactly(1)}, "refused: the pool is not autoscaled, so it has no min or max; use --desired, or add --autoscaling on"},
		{fixed, backend.Resize{Autoscaling: backend.On, Min: ops.Exactly(1)}, "refused: the pool needs both bounds; add --min and --max"},
		{fixed, backend.Resize{Autoscaling: backend.On, Min: ops.Exactly(1), Max: ops.Exactly(5)}, "desired 4 → autoscaled, min 1, max 5"},
		{legacy, backend.Resize{Desired: by(1)}, "desired – → 5"},
		{autoscaled, backend.Resize{Desired: by(1)}, "refused: the pool is autoscaled, so it has no desired size; raise its floor with --min, or add --autoscaling off"},
		{autoscaled, backend.Resize{Autoscaling: backend.Off}, "autoscaled, min 1, max 9 → desired 4"},
		{replicas, backend.Resize{Desired: ops.Exactly(2)}, "refused: 2 is not a size that this pool can have; choose one of 1, 3, 5, 7"},
	} {
		step := ops.Draft(test.pool, ops.Request{Action: backend.Scale, Resize: test.resize})
		got := step.Summary
		if step.Skips() {
			got = "skipped: " + step.Skipped.String()
		} else if len(step.Refusals) > 0 {
			got = "refused: " + ops.Explain(step.Refusals)
		}
		if got != test.want {
			t.Errorf("%s with %+v:\n got %s\nwant %s", test.pool.Sizes, test.resize, got, test.want)
		}
	}
}

func TestParseAmount(t *testing.T) {
	for text, want := range map[string]string{
		"3": "3", " 010 ": "10", "+2": "+2", "- 1": "-1", "10000": "10000", "+50%": "+50%", " - 25 % ": "-25%",
		"50%": "write +50% or -50%", "-101%": "whole percentage", "+12.5%": "whole percentage", "+%": "whole percentage", "+10000%": "whole percentage",
		"1000000001": "too large", "99999999999999999999": "too large",
		"2.5": "whole number", "": "whole number", "1e3": "whole number", "0x10": "whole number", "+-1": "whole number", "1,000": "whole number",
	} {
		amount, err := ops.ParseAmount(text)
		if err != nil && !strings.Contains(err.Error(), want) || err == nil && amount.String() != want {
			t.Errorf("%q: got %s, %v; want %s", text, amount, err, want)
		}
	}
}

func TestParseTaintsAndLabels(t *testing.T) {
	result := func(edits any, err error) string {
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(edits)
	}
	for text, want := range map[string]string{
		"a=b:NoSchedule":                       "[a=b:NoSchedule]",
		" example.com/a:no_execute |b- ":       "[example.com/a:NoExecute b-]",
		"a=b:noschedule-":                      "[a:NoSchedule-]",
		"a:NoSchedule|a:NoSchedule":            "[a:NoSchedule]",
		"a=1:NoSchedule|a=2:NoSchedule":        "contradict",
		"a:NoSchedule|a:NoSchedule-":           "contradict",
		"a=b":                                  "no effect",
		"a=b:Never":                            "not an effect",
		"=b:NoSchedule":                        "no key",
		"-":                                    "no key",
		"a b:NoSchedule":                       "the key must be",
		"a=\x1b[2J:NoSchedule":                 "the value must be",
		strings.Repeat("k", 64) + ":NoExecute": "the key must be",
	} {
		wantText(t, result(ops.ParseTaints(strings.Split(text, "|"))), want)
	}
	for text, want := range map[string]string{"a=b| c- |d=": "[a=b c- d=]", "a": "key=value", "a=b|a-": "contradict", "a=b-": "the value must be"} {
		wantText(t, result(ops.ParseLabels(strings.Split(text, "|"))), want)
	}
}

func FuzzTaint(f *testing.F) {
	for _, seed := range []string{"a=b:NoSchedule", "a:NO_EXECUTE-", "a-", "x.io/a= b :preferNoSchedule", "a=b:c:d", "--"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		edits, err := ops.ParseTaints([]string{text})
		if err != nil {
			return
		}
		again, err := ops.ParseTaints([]string{edits[0].String()})
		if err != nil || !slices.Equal(edits, again) {
			t.Errorf("%q reads as %v, and that as %v, %v", text, edits, again, err)
		}
		if written := edits[0].String(); !edits[0].Remove && backend.Printable(written) != written {
			t.Errorf("%q would be sent", written)
		}
	})
}

func TestTheEquivalentCommandKeepsNamesAsText(t *testing.T) {
	pool := &backend.Pool{Ref: backend.Ref{Address: backend.Address{Source: "s", Cluster: "it's $HOME", Pool: "a; echo `b`"}}}
	command := ops.Draft(pool, ops.Request{Action: backend.Suspend}).Command
	words, err := exec.Command("sh", "-c", `pooldeck() { printf '%s\n' "$@"; }; `+command).Output()
	if want := "suspend\ns/-/it's $HOME/a; echo `b`\n"; err != nil || string(words) != want {
		t.Errorf("%s gave %q, %v", command, words, err)
	}
}
