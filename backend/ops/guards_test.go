package ops_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

func TestReadOnlyCannotBeForced(t *testing.T) {
	inBed(t, func(b *bed) {
		viewer := b.Start("viewer", func(source *fleet.Source) { source.ReadOnly = true })
		for _, request := range []ops.Request{
			scaleTo(apps, 5), on(backend.Suspend, apps), on(backend.Delete, apps),
			{Action: backend.Clone, Names: []string{apps}, Copy: ops.Copy{Name: "copy"}},
			{Action: backend.Cordon, Names: []string{apps}, Nodes: []string{"any"}},
		} {
			plan := viewer.Plan(request)
			wantText(b.t, ops.Explain(plan.Steps[0].Refusals), "read-only")
			if _, err := viewer.Ops.Start(b.t.Context(), plan, ops.Confirmation{Name: "apps", Force: ops.Overrides()}); err == nil {
				b.t.Errorf("%s was started", request.Action)
			}
		}
		b.wantNoWrites()
	})
}

func TestNamesThatMustBeTyped(t *testing.T) {
	inBed(t, func(b *bed) {
		for _, test := range []struct {
			request             ops.Request
			needs, wrong, typed string
		}{
			{scaleTo("shop/web", 7), "web", "aws-prod", " WEB "},
			{on(backend.Delete, apps), "apps", "dev", "apps"},
			{on(backend.Suspend, "shop/web", apps), "aws-prod", "web", "aws-dev, aws-prod"},
		} {
			plan := b.Plan(test.request)
			if got := plan.ConfirmName(nil); got != test.needs {
				b.t.Errorf("%s needs %q, want %q", test.request.Action, got, test.needs)
			}
			for _, name := range []string{"", test.wrong} {
				if _, err := b.Ops.Start(b.t.Context(), plan, ops.Confirmation{Name: name, Force: ops.Overrides()}); err == nil {
					b.t.Errorf("%s was started with the name %q", test.request.Action, name)
				}
			}
			if !plan.Confirms(ops.Confirmation{Name: test.typed}) {
				b.t.Errorf("%q does not confirm %s", test.typed, test.request.Action)
			}
		}
		b.wantNoWrites()
	})
}

func TestAPlanStartsOnce(t *testing.T) {
	inBed(t, func(b *bed) {
		plan := b.Plan(ops.Request{Action: backend.Scale, Names: []string{apps}, Resize: ops.Resize{Desired: ops.Amount{N: 1, Given: true, Relative: true}}})
		b.Apply(plan, ops.Confirmation{})
		if _, err := b.Ops.Start(b.t.Context(), plan, ops.Confirmation{Unattended: true}); err == nil {
			b.t.Error("the plan was started again")
		}
		b.wantSizes(b.dev("apps"), "1/4/8")
	})
}

func TestAChangedPoolGivesANewPlan(t *testing.T) {
	inBed(t, func(b *bed) {
		plan := b.Plan(scaleTo(apps, 5))
		b.AWS.Resize(appsKey, 1, 7, 8)
		_, err := b.Ops.Start(b.t.Context(), plan, ops.Confirmation{})
		changed, ok := errors.AsType[*ops.ChangedError](err)
		if !ok {
			b.t.Fatalf("got %v", err)
		}
		wantText(b.t, changed.Error(), "desired 3 → 7")
		wantText(b.t, changed.Plan.Steps[0].Summary, "desired 7 → 5")

		b.wantOutcome(b.Apply(plan, ops.Confirmation{Unattended: true})[0], store.Failed, "desired 3 → 7")
		b.wantNoWrites()
	})
}

func TestAnAutoscalerDoesNotSpoilAChangeOfBounds(t *testing.T) {
	inBed(t, func(b *bed) {
		plan := b.Plan(ops.Request{Action: backend.Scale, Names: []string{apps}, Resize: ops.Resize{Max: backend.Known(12)}})
		b.AWS.Autoscale(appsKey, 6)
		b.wantOutcome(b.Apply(plan, ops.Confirmation{})[0], store.Succeeded, "")
		b.wantSizes(b.dev("apps"), "1/6/12")
	})
}

func TestATailIsRefusedWhileASourceIsUnread(t *testing.T) {
	inBed(t, func(b *bed) {
		b.K2.SetLoginExpired(true)
		b.wantRefusal(b.Plan(scaleTo("dev/apps", 5)), "pooldeck scale "+apps+" --desired 5")
		b.wantNoWrites()

		asked := b.Fronts["k2"].Calls()
		b.Do(scaleTo(apps, 5))
		if b.Fronts["k2"].Calls() != asked {
			b.t.Error("a full address read another source")
		}
	}, "k2")
}

func TestAnOwnerIsNamedAndCanBeForced(t *testing.T) {
	inBed(t, func(b *bed) {
		plan := b.Plan(scaleTo("aws-prod/eu-west-1/platform/runners", 4))
		b.wantRefusal(plan, "will last if it is made at mgmt/")
		if plan.Steps[0].Goes([]backend.Override{backend.OverrideBilling}) || !plan.Steps[0].Goes([]backend.Override{backend.OverrideOwner}) {
			b.t.Error("the refusal is not lifted by owner alone")
		}
	}, "crossplane")
}

func TestWithoutAJournalNothingIsSentAndBrowsingWorks(t *testing.T) {
	inBed(t, func(b *bed) {
		const damage = "this is not a database, and must stay as it is"
		path := filepath.Join(b.StateDir("laptop"), "pooldeck.db")
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(damage), 0o600)); err != nil {
			b.t.Fatal(err)
		}
		if listing := b.Fleet.Pools(b.t.Context(), filter.Filter{}); len(listing.Pools) == 0 || len(listing.Failures) > 0 {
			b.t.Errorf("listing: %+v", listing.Failures)
		}
		_, err := b.Ops.Start(b.t.Context(), b.Plan(scaleTo(apps, 5)), ops.Confirmation{})
		if err == nil {
			b.t.Fatal("the write was started")
		}
		wantText(b.t, err.Error(), "nothing was sent")
		b.wantNoWrites()
		if left, _ := os.ReadFile(path); string(left) != damage {
			b.t.Error("the damaged file was overwritten")
		}
	})
}

func TestNothingToDoIsNotSaidWhileOurWriteIsOnItsWay(t *testing.T) {
	inBed(t, func(b *bed) {
		b.Begin(b.Plan(scaleTo(apps, 5)), ops.Confirmation{}).WaitSent(b.t.Context())
		b.wantRefusal(b.Plan(scaleTo(apps, 3)), "pooldeck wait 1")
		b.wantRefusal(b.planUndo("1"), "pooldeck wait 1")
		wantText(b.t, b.Start("desk").Plan(scaleTo(apps, 3)).Steps[0].Skipped.String(), "still applying a change")
	})
}
