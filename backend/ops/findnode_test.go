package ops

import (
	"strings"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/kube"
	"pooldeck/backend/store"
)

func TestWhichMachineANameMeans(t *testing.T) {
	staying := []kube.Node{
		{Node: backend.Node{ID: "i-10", Name: "ip-1-10.internal"}},
		{Node: backend.Node{ID: "i-2", Name: "ip-1-2.internal"}},
		{Node: backend.Node{ID: "i-20", Name: "ip-1-20.internal"}},
		{Node: backend.Node{ID: "i-heir", Name: "ip-1-3.internal"}},
		{Node: backend.Node{ID: "i-9", Name: "ip-2-9.internal"}},
	}
	earlier := map[string]store.Replacement{
		"i-1": {Machine: "i-1", Node: "ip-1-1.internal", Stage: store.Replaced},
		"i-3": {Machine: "i-3", Node: "ip-1-3.internal", Stage: store.Removed},
		"i-8": {Machine: "i-8", Node: "ip-2-8.internal", Stage: store.Removed},
	}
	for _, c := range []struct {
		typed, want string
		cutShort    []string
	}{
		{typed: " IP-1-2 ", want: "i-2"},
		{typed: "ip-1-20.i", want: "i-20"},
		{typed: "I-2", want: "i-2"},
		{typed: "ip-1-", want: "ambiguous"},
		{typed: "ip-2", want: "ambiguous: it may be ip-2-9.internal (i-9), ip-2-8.internal (i-8, already removed)"},
		{typed: "ip-1-1", want: "i-1"},
		{typed: "ip-1-3", want: "i-heir"},
		{typed: "ip-1-3", want: "i-3", cutShort: []string{"i-3"}},
		{typed: "i-heir", want: "i-heir", cutShort: []string{"i-3"}},
	} {
		known := withRemoved(staying, earlier, c.cutShort)
		i, err := findNode(backend.Ref{}, known, c.typed)
		if err != nil && !strings.Contains(err.Error(), "is "+c.want) || err == nil && known[i].ID != c.want {
			t.Errorf("%q, cut short %v: got %s, %v; want %s", c.typed, c.cutShort, known[i].ID, err, c.want)
		}
	}
}
