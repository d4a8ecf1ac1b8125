package filter

import (
	"testing"

	"pooldeck/backend"
)

func TestANarrowedFilterTakesAnyNameAndCanBeTypedAgain(t *testing.T) {
	sick := &backend.Pool{Ref: backend.Ref{Address: backend.Address{Source: "prod", Cluster: "shop, old", Pool: "gpu"}}, Health: backend.HealthFailing}
	well, elsewhere := *sick, *sick
	well.Health, elsewhere.Cluster = backend.HealthOK, "shop"
	typed, _ := Parse("name:gpu nonsense", nil)
	narrowed := typed.Fields().Within(sick.ClusterRef()).Unhealthy()
	again, err := Parse(narrowed.String(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range []Filter{narrowed, again} {
		if !match.Match(sick) || match.Match(&well) || match.Match(&elsewhere) {
			t.Errorf("%s picks other pools", match)
		}
	}
}
