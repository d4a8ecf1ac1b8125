package ops_test

import (
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/ops"
)

func TestOnlyAPlainSlipInAMaxOrALimitIsAJump(t *testing.T) {
	bounded := backend.Sizes{Mode: backend.Bounded, Min: backend.Known(1), Desired: backend.Known(3), Max: backend.Known(6)}
	limit := backend.Limits("").With
	limited := backend.Sizes{Mode: backend.Limited, Limits: limit(backend.CPU, "32").With("memory", "128Gi")}
	for _, test := range []struct {
		sizes  backend.Sizes
		resize backend.Resize
		want   string
	}{
		{bounded, backend.Resize{Max: ops.Exactly(300)}, "in max, from 6 to 300"},
		{bounded, backend.Resize{Max: ops.Exactly(30)}, ""},
		{limited, backend.Resize{Limits: limit(backend.CPU, "3200")}, "in the cpu limit, from 32 to 3200"},
		{limited, backend.Resize{Limits: limit("memory", "2Ti")}, "in the memory limit, from 128Gi to 2Ti"},
		{limited, backend.Resize{Limits: limit(backend.CPU, "128")}, ""},
	} {
		pool := &backend.Pool{Spec: backend.Spec{Sizes: test.sizes}, Rules: backend.Rules{Actions: []backend.Action{backend.Scale}}}
		step := ops.Draft(pool, ops.Request{Action: backend.Scale, Resize: test.resize})
		said := strings.Join(ops.Sentences(step.Warnings), " ")
		if !step.Goes(nil) || !strings.Contains(said, test.want) || strings.Contains(said, "jump") != (test.want != "") {
			t.Errorf("%v: %q %v", test.resize.Flags(), said, step.Refusals)
		}
	}
}
