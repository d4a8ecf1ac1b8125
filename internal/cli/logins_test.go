package cli

import (
	"errors"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
	"pooldeck/internal/rig"
	"pooldeck/internal/sandbox"
)

func TestALoginThatExpiresDuringABulkWriteIsSaidOnce(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	for _, cloud := range []string{"eks", "ack", "nubes", "crossplane"} {
		t.Run(cloud, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				clouds := rig.New(t, sandbox.Options{Clouds: []string{cloud}, Pools: 21, Clusters: 7, Step: time.Minute})
				process, expire := clouds.Start("laptop"), clouds.Fronts[cloud].Cloud.SetLoginExpired
				request := ops.Request{Action: backend.Suspend}
				for _, pool := range process.Fleet.Pools(t.Context(), filter.Filter{}).Pools {
					request.Refs = append(request.Refs, pool.Ref)
				}
				plan := process.Plan(request)
				expire(true)
				_, err := process.Fleet.ReadPool(t.Context(), request.Refs[0])
				remedy := backend.ErrorIn(err).Remedy
				saysItOnce := func(what string, draw func(io.Writer)) {
					t.Helper()
					var out strings.Builder
					draw(&out)
					if count := strings.Count(out.String(), remedy); count != 1 {
						t.Errorf("%s says %q %d times:\n%s", what, remedy, count, &out)
					}
				}

				saysItOnce("a new plan", func(to io.Writer) { drawPlan(to, process.Plan(request), nil) })
				saysItOnce("the plan that is out of date", func(to io.Writer) {
					_, err := process.Ops.Start(t.Context(), plan, ops.Confirmation{Name: plan.ConfirmName(nil)})
					line(to, "%v", err)
					changed, _ := errors.AsType[*ops.ChangedError](err)
					drawPlan(to, changed.Plan, nil)
				})
				operations := process.Apply(plan, ops.Confirmation{Unattended: true})
				saysItOnce("the results", func(to io.Writer) { drawResults(to, backend.Map(operations, rowOfOperation)) })
				stored, _ := process.Store.Operations(store.Query{})
				saysItOnce("the history", func(to io.Writer) { drawHistory(to, stored) })
				for _, operation := range operations {
					if !strings.Contains(*rowOfOperation(operation).Error, remedy) {
						t.Errorf("the JSON of %s lacks the remedy: %s", operation.Ref, operation.Error)
					}
				}

				expire(false)
				batch := process.Begin(process.Plan(ops.Request{Action: backend.Suspend, Refs: request.Refs[:6]}), ops.Confirmation{})
				synctest.Wait()
				time.Sleep(time.Second)
				expire(true)
				batch.Wait(t.Context())
				saysItOnce("the results of what was sent", func(to io.Writer) { drawResults(to, backend.Map(batch.Operations(), rowOfOperation)) })
				waited, _ := process.Ops.Wait(t.Context(), batch.ID, 0)
				saysItOnce("a wait", func(to io.Writer) { drawResults(to, backend.Map(waited, rowOfOperation)) })
			})
		})
	}
}

func TestAListingNamesTheLoginThatKeepsItOutOfKubernetes(t *testing.T) {
	expired := &backend.Error{Kind: backend.KindLogin, Message: "the plugin failed", Remedy: "run `log in`", Login: "plugin"}
	var listing fleet.Listing
	for i := range 21 {
		address := backend.Address{Source: "aws", Region: "eu-west-1", Cluster: strconv.Itoa(i / 3), Pool: strconv.Itoa(i)}
		listing.Pools = append(listing.Pools, &backend.Pool{Ref: backend.Ref{Address: address}, Unasked: expired})
	}
	var said strings.Builder
	err := (&program{stderr: &said}).reportMissing(listing)
	if want := "Not confirmed by Kubernetes: aws (7 clusters): the plugin failed; run `log in`\n"; err != nil || said.String() != want {
		t.Errorf("got %q and %v, want %q", &said, err, want)
	}
}
