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
	withFixture(t, func(f *fixture) {
		viewer := f.Start("viewer", func(source *fleet.Source) { source.ReadOnly = true })
		for _, request := range []ops.Request{
			scaleTo(apps, 5), on(backend.Suspend, apps), on(backend.Delete, apps),
			{Action: backend.Clone, Names: []string{apps}, Copy: ops.Copy{Name: "copy"}},
			{Action: backend.Cordon, Names: []string{apps}, Nodes: []string{"any"}},
		} {
			plan := viewer.Plan(request)
			wantText(f.t, ops.Explain(plan.Steps[0].Refusals), "read-only")
			if _, err := viewer.Ops.Start(f.t.Context(), plan, ops.Confirmation{Name: "apps", Force: ops.Overrides()}); err == nil {
				f.t.Errorf("%s was started", request.Action)
			}
		}
		f.wantNoWrites()
	})
}

func TestNamesThatMustBeTyped(t *testing.T) {
	withFixture(t, func(f *fixture) {
		for _, test := range []struct {
			request             ops.Request
			needs, wrong, typed string
		}{
			{scaleTo("shop/web", 7), "web", "aws-prod", " WEB "},
			{on(backend.Delete, apps), "apps", "dev", "apps"},
			{on(backend.Suspend, "shop/web", apps), "aws-prod", "web", "aws-dev, aws-prod"},
		} {
			plan := f.Plan(test.request)
			if got := plan.ConfirmName(nil); got != test.needs {
				f.t.Errorf("%s needs %q, want %q", test.request.Action, got, test.needs)
			}
			for _, name := range []string{"", test.wrong} {
				if _, err := f.Ops.Start(f.t.Context(), plan, ops.Confirmation{Name: name, Force: ops.Overrides()}); err == nil {
					f.t.Errorf("%s was started with the name %q", test.request.Action, name)
				}
			}
			if !plan.Confirms(ops.Confirmation{Name: test.typed}) {
				f.t.Errorf("%q does not confirm %s", test.typed, test.request.Action)
			}
		}
		f.wantNoWrites()
	})
}

func TestAPlanStartsOnce(t *testing.T) {
	withFixture(t, func(f *fixture) {
		plan := f.Plan(ops.Request{Action: backend.Scale, Names: []string{apps}, Resize: backend.Resize{Desired: backend.Amount{N: 1, Given: true, Relative: true}}})
		f.Apply(plan, ops.Confirmation{})
		if _, err := f.Ops.Start(f.t.Context(), plan, ops.Confirmation{Unattended: true}); err == nil {
			f.t.Error("the plan was started again")
		}
		f.wantSizes(f.dev("apps"), "1/4/8")
	})
}

func TestAChangedPoolGivesANewPlan(t *testing.T) {
	withFixture(t, func(f *fixture) {
		plan := f.Plan(scaleTo(apps, 5))
		f.AWS.Resize(appsKey, 1, 7, 8)
		_, err := f.Ops.Start(f.t.Context(), plan, ops.Confirmation{})
		changed, ok := errors.AsType[*ops.ChangedError](err)
		if !ok {
			f.t.Fatalf("got %v", err)
		}
		wantText(f.t, changed.Error(), "desired 3 → 7")
		wantText(f.t, changed.Plan.Steps[0].Summary, "desired 7 → 5")

		f.wantOutcome(f.Apply(plan, ops.Confirmation{Unattended: true})[0], store.Failed, "desired 3 → 7")
		f.wantNoWrites()
	})
}

func TestAnAutoscalerDoesNotSpoilAChangeOfBounds(t *testing.T) {
	withFixture(t, func(f *fixture) {
		plan := f.Plan(ops.Request{Action: backend.Scale, Names: []string{apps}, Resize: backend.Resize{Max: ops.Exactly(12)}})
		f.AWS.Autoscale(appsKey, 6)
		f.wantOutcome(f.Apply(plan, ops.Confirmation{})[0], store.Succeeded, "")
		f.wantSizes(f.dev("apps"), "1/6/12")
	})
}

func TestATailIsRefusedWhileASourceIsUnread(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.K2.SetLoginExpired(true)
		f.wantRefusal(f.Plan(scaleTo("dev/apps", 5)), "pooldeck scale "+apps+" --desired 5")
		f.wantNoWrites()

		asked := f.Fronts["k2"].Calls()
		f.Do(scaleTo(apps, 5))
		if f.Fronts["k2"].Calls() != asked {
			f.t.Error("a full address read another source")
		}
	}, "k2")
}

func TestAnOwnerIsNamedAndCanBeForced(t *testing.T) {
	withFixture(t, func(f *fixture) {
		plan := f.Plan(scaleTo("aws-prod/eu-west-1/platform/runners", 4))
		f.wantRefusal(plan, "will last if it is made at mgmt/")
		if plan.Steps[0].Goes([]backend.Override{backend.OverrideBilling}) || !plan.Steps[0].Goes([]backend.Override{backend.OverrideOwner}) {
			f.t.Error("the refusal is not lifted by owner alone")
		}
	}, "crossplane")
}

func TestWithoutAJournalNothingIsSentAndBrowsingWorks(t *testing.T) {
	withFixture(t, func(f *fixture) {
		const damage = "this is not a database, and must stay as it is"
		path := filepath.Join(f.StateDir("laptop"), "pooldeck.db")
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(damage), 0o600)); err != nil {
			f.t.Fatal(err)
		}
		if listing := f.Fleet.Pools(f.t.Context(), filter.Filter{}); len(listing.Pools) == 0 || len(listing.Failures) > 0 {
			f.t.Errorf("listing: %+v", listing.Failures)
		}
		_, err := f.Ops.Start(f.t.Context(), f.Plan(scaleTo(apps, 5)), ops.Confirmation{})
		if err == nil {
			f.t.Fatal("the write was started")
		}
		wantText(f.t, err.Error(), "nothing was sent")
		f.wantNoWrites()
		if left, _ := os.ReadFile(path); string(left) != damage {
			f.t.Error("the damaged file was overwritten")
		}
	})
}

func TestNothingToDoIsNotSaidWhileOurWriteIsOnItsWay(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.Begin(f.Plan(scaleTo(apps, 5)), ops.Confirmation{}).WaitSent(f.t.Context())
		f.wantRefusal(f.Plan(scaleTo(apps, 3)), "pooldeck wait 1")
		f.wantRefusal(f.planUndo("1"), "pooldeck wait 1")
		wantText(f.t, f.Start("desk").Plan(scaleTo(apps, 3)).Steps[0].Skipped.String(), "still applying a change")
	})
}
