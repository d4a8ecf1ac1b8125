package backend

import "testing"

func TestTheTightestLimitIsTheOneShown(t *testing.T) {
	for _, c := range []struct {
		sizes  Sizes
		makeup *Makeup
		want   string
	}{
		{Sizes{Mode: Limited, Limits: "cpu=64&memory=1Ti"}, &Makeup{Use: "cpu=8&memory=512Gi"}, "512Gi of 1Ti memory"},
		{Sizes{Mode: Limited, Limits: "memory=1Ti"}, &Makeup{Use: "cpu=8&memory=0"}, "0 of 1Ti memory"},
		{Sizes{Mode: Limited, Limits: "cpu=0&memory=1Ti"}, &Makeup{Use: "cpu=0&memory=0", Full: []string{CPU}}, "0 of 0 cpu"},
		{Sizes{Mode: Limited, Limits: "cpu=-5"}, &Makeup{Use: "cpu=2"}, "2 of -5 cpu"},
		{Sizes{Mode: Limited, Limits: "cpu=64"}, nil, "– of 64 cpu"},
		{Sizes{Mode: Limited}, &Makeup{Use: "cpu=8&memory=32Gi&nodes=2"}, "8 cpu, no limit"},
		{Sizes{Mode: Fixed, Limits: "nodes=5"}, &Makeup{Use: "cpu=8&nodes=2"}, "2 of 5 nodes"},
		{Sizes{Mode: Fixed}, &Makeup{Use: "cpu=8&nodes=2"}, ""},
	} {
		pool := Pool{Spec: Spec{Sizes: c.sizes}, Makeup: c.makeup}
		if use, found := pool.TightestLimit(); found != (c.want != "") || found && use.String() != c.want {
			t.Errorf("%v shows %q (%t), want %q", c.sizes, use, found, c.want)
		}
	}
}
