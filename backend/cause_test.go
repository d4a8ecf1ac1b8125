package backend

import (
	"slices"
	"strings"
	"testing"
)

func TestFailuresAreGatheredOnlyWhereOneRemedyMendsThem(t *testing.T) {
	type failure struct {
		place Address
		err   *Error
	}
	at := func(source, cluster string, err *Error) failure {
		return failure{Address{Source: source, Cluster: cluster}, err}
	}
	sso := func(message string) *Error { return &Error{Kind: KindLogin, Message: message, Login: "corp"} }
	failures := []failure{
		at("a", "shop", sso("cluster shop: expired")), at("b", "", sso("expired")), at("a", "fine", nil),
		at("c", "x", Errorf(KindLogin, "no context prod1")), at("c", "y", Errorf(KindLogin, "no context prod2")),
		at("a", "x", Errorf(KindUnreachable, "10.0.0.1 is silent")), at("a", "y", Errorf(KindUnreachable, "10.0.0.2 is silent")),
		at("b", "x", Errorf(KindUnreachable, "10.0.0.3 is silent")),
		at("a", "x", Errorf(KindDenied, "not allowed").WithRemedy("allow list")), at("a", "y", Errorf(KindDenied, "not allowed").WithRemedy("allow watch")),
		at("b", "z", Errorf(KindDenied, "not allowed").WithRemedy("allow list")),
	}
	got := Map(ByCause(failures, func(f failure) (Address, *Error) { return f.place, f.err }), func(cause Cause[failure]) string {
		return Places(Map(cause.Stopped, func(f failure) Address { return f.place })) + ": " + cause.Why()
	})
	want := []string{
		"a/shop, b: expired", "c/x: no context prod1", "c/y: no context prod2", "a/x, a/y: for example in a/x: 10.0.0.1 is silent", "b/x: 10.0.0.3 is silent",
		"a/x, b/z: not allowed; allow list", "a/y: not allowed; allow watch",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestALongReasonIsGivenOnce(t *testing.T) {
	told, long := Told{}, strings.Repeat("long ", 20)
	got := []string{told.Reason("a", long, nil), told.Reason("b", long, nil), told.Reason("c", "short", nil), told.Reason("d", "short", nil)}
	if want := []string{long, "the same reason as for a", "short", "short"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
