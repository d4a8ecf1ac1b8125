package filter

import (
	"strings"
	"testing"

	"pooldeck/backend"
)

var sourceTypes = []string{"eks", "ack", "k2"}

var gpu = &backend.Pool{
	Ref:      backend.Ref{Address: backend.Address{Source: "aws-prod", Region: "eu-west-1", Cluster: "shop", Pool: "GPU-a"}, PoolID: "np123"},
	Spec:     backend.Spec{Labels: map[string]string{"example.com/team": "ml"}, Taints: []backend.Taint{{Key: "gpu", Value: "1", Effect: backend.NoSchedule}}},
	Provider: "eks", Health: backend.HealthFailing, State: backend.StateActive,
	Tags: map[string]string{"env": "prod"}, InstanceTypes: []string{"g5.xlarge"},
}

func TestMatch(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, "  gpu  SHOP ": true, "g5.": true, "shop/gpu": true, "gpu web": false, "!web": true,
		"cluster:shop": true, "cluster:sho": false, "Cluster:S*P": true, "cluster:sho*hop": false, "name:np123": true, "name:np*": false,
		"source:aws-* provider:eks region:eu-*": true, "!health:ok": true, "state:suspended": false,
		"env=prod": true, "env=pro": false, "!env=prod": false, "*/team=*": true, "owner=*": false,
		"taint:gpu": true, "taint:gpu=1:NoSchedule": true, "taint:NoExecute": false,
		"kind:managed": true, "KIND:self*": false, "!kind:karpenter": true, "kind:of=tag": false,
	} {
		filter, err := Parse(text, sourceTypes)
		if err != nil || filter.Match(gpu) != want {
			t.Errorf("%q: got %t, %v", text, filter.Match(gpu), err)
		}
	}
}

func TestRefusalsForAWrite(t *testing.T) {
	for text, want := range map[string]string{
		" ": "may not be empty", "shop": "plain text", "cluster:shop !gpu": "plain text", "clustr:shop": "did you mean cluster:shop?",
		"cluster:": "needs a value", "! env=dev": "needs a word", "env!=prod": "!key=value", "!health:okay": "is one of",
		strings.Repeat("a=b ", 2000): "at most",
	} {
		filter, err := Parse(text, sourceTypes)
		if err == nil {
			err = filter.CheckForWrite()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzFilter(f *testing.F) {
	for _, seed := range []string{"cluster:sh* !env=dev", "!source:*a*a* region:-", "taint:a=b:c", "!!x", "!cluster:a,sh* region:x,eu*", "İ=\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		filter, err := Parse(text, sourceTypes)
		if err != nil {
			return
		}
		again, err := Parse(filter.String(), sourceTypes)
		if err != nil || again.Match(gpu) != filter.Match(gpu) {
			t.Errorf("%q does not survive being printed: %v", text, err)
		}
		// A place that is passed over unread must hold no match.
		for _, place := range []backend.Ref{{Address: backend.Address{Source: gpu.Source}}, gpu.ClusterRef()} {
			if filter.Match(gpu) && !filter.MayMatch(gpu.Provider, place) {
				t.Errorf("%q matches a pool in %v, which it rules out", text, place)
			}
		}
	})
}
