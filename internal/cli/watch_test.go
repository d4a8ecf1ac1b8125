package cli

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/fleet"
)

func TestWatchPrintsOnlyNews(t *testing.T) {
	pool := func(name string, health backend.Health) []*backend.Pool {
		return []*backend.Pool{{Ref: backend.Ref{Address: backend.Address{Source: "s", Cluster: "c", Pool: name}}, Health: health}}
	}
	failing := func(why string) []fleet.Failure {
		return []fleet.Failure{{Source: "s", Err: backend.Errorf(backend.KindUnreachable, "%s", why)}}
	}
	views := []fleet.View{
		{Pools: pool("a", backend.HealthOK)}, {Pools: pool("a", backend.HealthOK)},
		{Stale: pool("a", backend.HealthOK), Unread: failing("refused")}, {Unread: failing("timed out")},
		{Pools: pool("a", backend.HealthFailing)}, {Gone: pool("a", backend.HealthFailing)},
	}
	for as, want := range map[format]string{
		asTable: `^AT +CHANGE +ADDRESS .*\n\S+ +added +s/-/c/a +ok .*\n\S+ +changed +s/-/c/a +failing .*\n\S+ +gone .*\n$`,
		asJSON:  `^\{"at":.*"change":"added".*\}\n.*"stale".*\n.*"changed".*"health":"failing".*\n.*"gone".*\n$`,
		asYAML:  `^(---\nat: .*\nchange: \w+\n([^-].*\n)+){4}$`,
		asName:  `^s/-/c/a\n$`,
	} {
		var stdout, stderr strings.Builder
		w := &poolWatch{program: &program{stdout: &stdout, stderr: &stderr, format: as}, printed: map[backend.Ref]string{}}
		for _, view := range views {
			if err := w.show(view, time.Now()); err != nil {
				t.Fatal(err)
			}
		}
		if !regexp.MustCompile(want).MatchString(stdout.String()) || !strings.HasPrefix(stderr.String(), "Not read: s: refused\nRead again: s\n") {
			t.Errorf("%s: got\n%s\nand\n%s", as, &stdout, &stderr)
		}
	}
}
