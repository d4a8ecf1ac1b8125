package ops

import (
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/store"
)

func TestWarningsAndProgressKeepTheFailureThatTheyQuote(t *testing.T) {
	expired := backend.Errorf(backend.KindLogin, "the login has expired")
	e := &entry{show: func(store.Operation) {}}
	e.warn(notCleanedUp.with(expired))
	e.warn(recordKept)
	if len(e.op.WarningCauses) != 1 || e.op.WarningCauses[0] != expired {
		t.Errorf("the warnings' causes are %v", e.op.WarningCauses)
	}
	e.progress(taskDetail{Detail: "its progress cannot be seen: " + expired.Error(), Cause: expired})
	if e.op.Cause != expired {
		t.Errorf("the cause of %q is %v", e.op.Progress, e.op.Cause)
	}
}
