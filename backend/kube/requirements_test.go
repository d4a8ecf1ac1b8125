package kube

import (
	"strings"
	"testing"

	"pooldeck/backend"
)

func TestWhatAControllerCanMakeForAPod(t *testing.T) {
	rules := func(texts ...string) []backend.Requirement {
		return backend.Map(texts, func(text string) backend.Requirement {
			words := strings.Fields(text)
			return backend.Requirement{Key: words[0], Operator: words[1], Values: words[2:]}
		})
	}
	pool := backend.Pool{
		Spec: backend.Spec{Labels: map[string]string{"role": "web"}}, NodeLabels: map[string]string{"vendor.io/pool": "web"},
		Makeup: &backend.Makeup{
			Requirements: rules("kubernetes.io/arch In amd64", "vendor.io/cpu Gt 4", "team Exists", "vendor.io/family NotIn t3"),
			OpenDomains:  []string{"kubernetes.io", "vendor.io"},
		},
	}
	for asked, want := range map[string]bool{
		"role In web": true, "role In db": false, "role DoesNotExist": false, "vendor.io/pool In other": false,
		"kubernetes.io/arch In arm64 amd64": true, "kubernetes.io/arch In arm64": false, "kubernetes.io/arch NotIn amd64": false,
		"topology.kubernetes.io/zone In a": true, "notkubernetes.io/zone In a": false,
		"vendor.io/cpu Lt 6": true, "vendor.io/cpu Lt 5": false, "vendor.io/family In t3": false, "vendor.io/family Exists": true,
		"team In any": true, "disk In ssd": false, "disk Exists": false, "disk NotIn ssd": true,
	} {
		if got := canMake(pool, rules(asked)); got != want {
			t.Errorf("%s: got %t", asked, got)
		}
	}
}
