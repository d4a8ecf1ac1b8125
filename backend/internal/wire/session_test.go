package wire

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
)

func TestASessionSignsInOnlyWhenItMust(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		session, signIns := NewSession[int](), 0
		get := func(want int) *int {
			t.Helper()
			got, err := session.Get(t.Context(), func(context.Context) (*int, time.Time, error) {
				signIns++
				return new(signIns), time.Now().Add(time.Hour), nil
			})
			if err != nil || *got != want {
				t.Fatalf("after %d sign-ins: %v, want number %d", signIns, err, want)
			}
			return got
		}
		first := get(1)
		get(1)
		session.Drop(first)
		get(2)
		session.Drop(first) // a late refusal of the old one
		get(2)
		time.Sleep(time.Hour)
		get(3)
	})
}

func TestKindOfStatus(t *testing.T) {
	for status, want := range map[int][2]backend.Kind{
		302: {backend.KindUnreachable, backend.KindLost}, 408: {backend.KindUnreachable, backend.KindLost}, 503: {backend.KindUnreachable, backend.KindLost},
		400: {backend.KindRejected, backend.KindRejected}, 404: {backend.KindUnsupported, backend.KindUnsupported},
	} {
		if got := [2]backend.Kind{KindOfStatus(status, false), KindOfStatus(status, true)}; got != want {
			t.Errorf("%d: a read and a write are %v, want %v", status, got, want)
		}
	}
}
