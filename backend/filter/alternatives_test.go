package filter

import (
	"math/rand/v2"
	"strings"
	"testing"

	"pooldeck/backend"
)

func parsed(t *testing.T, text string) Filter {
	t.Helper()
	filter, err := Parse(text, sourceTypes)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return filter
}

func named(name string) *backend.Pool {
	return &backend.Pool{Ref: backend.Ref{Address: backend.Address{Pool: name}}}
}

func TestAlternativesMatchAsAnyOneOfThemDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	values := [][]string{
		{"source", "aws-prod", "AWS-*", "mgmt"}, {"provider", "eks", "ACK", "k2"}, {"region", "eu-*", "us-east-1", "-"},
		{"cluster", "Shop", "dev", "*x"}, {"name", "gpu-A", "np123", "np*", "karpenter:web"}, {"health", "failing", "Warning", "ok"},
		{"state", "active", "*ing", "failed"}, {"taint", "gpu=1", "NoExecute", "gpu:NoSchedule", "a=b"}, {"kind", "managed", "self*", "karpenter"},
	}
	for range 500 {
		choices := values[random.IntN(len(values))]
		var picked []string
		var matches, may, mayKind bool
		for range 2 + random.IntN(2) {
			value := choices[1+random.IntN(len(choices)-1)]
			one := parsed(t, choices[0]+":"+value)
			picked = append(picked, value)
			matches, may, mayKind = matches || one.Match(gpu), may || one.MayMatch("eks", gpu.ClusterRef()), mayKind || one.MayMatchKind(backend.InCluster)
		}
		word := choices[0] + ":" + strings.Join(picked, ",")
		all := parsed(t, word)
		if all.Match(gpu) != matches || parsed(t, "!"+word).Match(gpu) == matches || all.MayMatch("eks", gpu.ClusterRef()) != may || all.MayMatchKind(backend.InCluster) != mayKind {
			t.Fatalf("%s differs from its alternatives", word)
		}
	}
}

func TestSlipsInAlternatives(t *testing.T) {
	tagged := &backend.Pool{Tags: map[string]string{"teams": "a,b"}}
	scope := Scope{Sources: []string{"aws-prod", "mgmt"}, Any: func(f Filter) bool { return f.Match(gpu) || f.Match(tagged) }}
	for text, want := range map[string]string{
		"health:failing,warnig": "did you mean warning?", "!kind:managed,asg": "did you mean self-managed?", "source:mgmt,aws-prd": "did you mean aws-prod?",
		"!source:mgmt,aws-prd": "did you mean aws-prod?", "helth:ok,failing": "did you mean health:ok,failing?", "!health=ok,warning": "did you mean !health:ok,warning?",
		"health:failing, warning": "a stray comma", "name:a,,b": "a stray comma", "name:,a": "a stray comma",
		"health:failing ,warning": "space before its comma", "name:a , b": "space before its comma",
		"cluster:dev,env=prod": "a word of its own", "cluster:dev,name:web": "a word of its own", "cluster:dev,nme:web": "a word of its own", "name:a,!b": "a word of its own",
		"env=prod,dev": "part of the value", "!env=dev,prod": "part of the value",

		"teams=a,b": "fine", "!teams=c,d": "fine", "weekend, again": "fine", "name:a,game:web": "fine", "!source:mgmt,gcp-*": "fine",
	} {
		filter, err := Parse(text, sourceTypes)
		if err == nil {
			err = filter.Check(scope)
		}
		got := "fine"
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if parsed(t, "!source:mgmt,gcp-*").CheckSources(scope.Sources) == nil {
		t.Error("a write may spare a source that there is not")
	}
}

func TestACommaInAValueKeepsItsPools(t *testing.T) {
	if parsed(t, "env=prod,dev").Match(gpu) || parsed(t, "gpu,web").Match(gpu) {
		t.Error("a label or plain text took alternatives")
	}
	pools := []*backend.Pool{named("a,b"), named("a")}
	if among := parsed(t, "name:a,b").Among(pools); !among.Match(pools[0]) || among.Match(pools[1]) {
		t.Error("the name of one pool took another")
	}
}

func TestKindsThatAlternativesOptInTo(t *testing.T) {
	for text, want := range map[string]bool{"kind:managed,karpenter": true, "!kind:managed,app": true, "!kind:karpenter,app": false} {
		if got := parsed(t, text).NamesKind(); got != want {
			t.Errorf("%s: got %t", text, got)
		}
	}
}

func TestLetterCaseIsJudgedForEachAlternative(t *testing.T) {
	pools := []*backend.Pool{named("web"), named("api"), named("Web")}
	exact := parsed(t, "name:web,API").CaseSensitive(pools)
	if !exact.Match(pools[0]) || !exact.Match(pools[1]) || exact.Match(pools[2]) {
		t.Error("want web as typed, and api in its only spelling")
	}
}
