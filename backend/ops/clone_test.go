package ops_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/filter"
	"pooldeck/backend/fleet"
	"pooldeck/backend/ops"
)

const starved = "aws-prod/eu-west-1/shop/gpu" // g5.xlarge, which eu-west-1a has run out of

func cloneOf(name string, changes ops.Copy) ops.Request {
	changes.Name = "copy"
	return ops.Request{Action: backend.Clone, Names: []string{name}, Copy: changes}
}

func asTypes(names ...string) ops.Copy { return ops.Copy{InstanceTypes: names} }

func warningsOf(plan *ops.Plan) string {
	return strings.Join(ops.Sentences(plan.Steps[0].Warnings), "\n")
}

func TestACloneOfWhatHasJustFailedGoesWithAWarningThatNamesTheWaysOut(t *testing.T) {
	withFixture(t, func(f *fixture) {
		plan := f.Plan(cloneOf(starved, ops.Copy{}))
		step := plan.Steps[0]
		if !step.Goes(nil) {
			f.t.Fatal(step.Refusals)
		}
		for _, text := range []string{"g5.xlarge in eu-west-1a has just failed", "(eu-west-1b)", "g6.xlarge"} {
			wantText(f.t, step.Warnings[0].String(), text)
		}
		offers := f.Ops.Costs(f.t.Context(), plan).Offers
		names := backend.Map(offers.Types, func(offer fleet.TypeOffer) string { return offer.Name })
		if slices.Sort(names); !slices.Equal(names, []string{"g4dn.xlarge", "g6.xlarge", "g6e.xlarge"}) {
			f.t.Errorf("offered %v", names)
		}
		if slices.ContainsFunc(offers.Types, func(offer fleet.TypeOffer) bool { return offer.Cost == nil }) {
			f.t.Error("an offer has no price")
		}
		for _, changes := range []ops.Copy{{Spot: backend.On}, asTypes("g6.xlarge")} {
			if said := warningsOf(f.Plan(cloneOf(starved, changes))); strings.Contains(said, "just failed") {
				f.t.Errorf("%v: %s", changes, said)
			}
		}
	})
}

func TestTheSuggestedCloneComesUp(t *testing.T) {
	withFixture(t, func(f *fixture) {
		for _, name := range []string{starved, "payments/ledger", "shop-sg/transcode"} {
			types, subnets := f.Plan(cloneOf(name, ops.Copy{})).Steps[0].Offers.Suggest()
			request := cloneOf(name, ops.Copy{InstanceTypes: types, Subnets: subnets})
			if said := warningsOf(f.Plan(request)); strings.Contains(said, "just failed") || strings.Contains(said, "run out") {
				f.t.Fatalf("%s as %v in %v: %s", name, types, subnets, said)
			}
			f.Do(request)
		}
	}, "ack")
}

func TestACloneThatCannotWorkIsRefused(t *testing.T) {
	withFixture(t, func(f *fixture) {
		elsewhere := f.Plan(on(backend.Suspend, "aws-prod/eu-west-1/platform/ingress")).Steps[0].Pool.Subnets
		f.wantRefusal(f.Plan(cloneOf(starved, asTypes("g5.xlarg"))), `eu-west-1 has no instance type "g5.xlarg"`)
		f.wantRefusal(f.Plan(cloneOf(starved, asTypes("g6e.xlarge"))), "g6e.xlarge is not offered in eu-west-1a")
		f.wantRefusal(f.Plan(cloneOf(starved, ops.Copy{Subnets: []string{"subnet-typo"}})), `has no subnet "subnet-typo"`)
		f.wantRefusal(f.Plan(cloneOf(starved, ops.Copy{Subnets: elsewhere[:1]})), "is not in the cluster's network")
		f.wantRefusal(f.Plan(cloneOf(runners, asTypes("m6i.huge"))), `has no instance type "m6i.huge"`)
		f.wantRefusal(f.Plan(cloneOf(apps, asTypes("m6i.large", "m7g.large"))), "mix x86 and Arm")
		f.wantNoWrites()

		for _, goes := range []ops.Request{cloneOf(starved, asTypes("g6.xlarge", "g6e.xlarge")), cloneOf(apps, asTypes("m7g.large"))} {
			if step := f.Plan(goes).Steps[0]; !step.Goes(nil) || len(step.Warnings) == 0 {
				f.t.Errorf("%v: %v, %v", goes.Copy, step.Refusals, step.Warnings)
			}
		}
	}, "crossplane")
}

// newFamily is a cloud with an Arm type whose name does not show it.
type newFamily struct {
	backend.Provider
	backend.Catalog
}

func (newFamily) InstanceTypes(context.Context, backend.Pool, []string) ([]backend.InstanceType, error) {
	return []backend.InstanceType{{Name: "m6i.large", Arch: "amd64"}, {Name: "m9x.large", Arch: "arm64"}}, nil
}

func TestACloneIsRefusedATypeThatItsImageCannotBoot(t *testing.T) {
	withFixture(t, func(f *fixture) {
		process := f.Start("desk", func(source *fleet.Source) {
			source.Provider = newFamily{source.Provider, source.Provider.(backend.Catalog)}
		})
		f.wantRefusal(process.Plan(cloneOf(apps, asTypes("m9x.large"))), "m9x.large is arm64, and the original's image is for amd64")
	})
}

func TestACloneNeedsNoCatalog(t *testing.T) {
	for says, spoil := range map[string]func(*fixture){
		"allow ec2:Describe": func(f *fixture) {
			f.AWS.Deny("ec2:DescribeSubnets", "ec2:DescribeInstanceTypes", "ec2:DescribeInstanceTypeOfferings")
		},
		"did not answer in time": func(f *fixture) {
			f.Around = func(request *http.Request, send func() (*http.Response, error)) (*http.Response, error) {
				if !strings.Contains(request.Header.Get("Authorization"), "/ec2/") {
					return send()
				}
				<-request.Context().Done()
				return nil, request.Context().Err()
			}
		},
	} {
		t.Run(says, func(t *testing.T) {
			withFixture(t, func(f *fixture) {
				spoil(f)
				wantText(f.t, warningsOf(f.Plan(cloneOf(starved, ops.Copy{}))), "has just failed")
				request := cloneOf(starved, asTypes("g6.xlarge"))
				said := warningsOf(f.Plan(request))
				wantText(f.t, said, "were not checked")
				wantText(f.t, said, says)
				f.Do(request)
			})
		})
	}
}

// mixedAndBlind is a cloud that calls one of a pool's own types Arm, and shows this login no subnet at all.
type mixedAndBlind struct {
	backend.Provider
	backend.Catalog
}

func (mixedAndBlind) InstanceTypes(context.Context, backend.Pool, []string) ([]backend.InstanceType, error) {
	return []backend.InstanceType{{Name: "c6i.xlarge", Arch: "amd64"}, {Name: "c6a.xlarge", Arch: "arm64"}}, nil
}

func (mixedAndBlind) TypesLike(context.Context, backend.Pool, backend.InstanceType) ([]backend.InstanceType, error) {
	return nil, nil
}

func (mixedAndBlind) Subnets(context.Context, backend.Pool) ([]backend.Subnet, error) {
	return nil, nil
}

func TestACloneIsNotRefusedWhatItsOriginalHasOrTheCatalogCannotSee(t *testing.T) {
	withFixture(t, func(f *fixture) {
		process := f.Start("desk", func(source *fleet.Source) {
			source.Provider = mixedAndBlind{source.Provider, source.Provider.(backend.Catalog)}
		})
		if step := process.Plan(cloneOf("dev/ci", ops.Copy{})).Steps[0]; !step.Goes(nil) {
			f.t.Errorf("a plain copy: %v", step.Refusals)
		}
		elsewhere := f.Plan(on(backend.Suspend, "shop/web")).Steps[0].Pool.Subnets[1:2]
		plan := process.Plan(cloneOf(starved, ops.Copy{Subnets: elsewhere}))
		if !plan.Steps[0].Goes(nil) {
			f.t.Errorf("a subnet that exists: %v", plan.Steps[0].Refusals)
		}
		wantText(f.t, warningsOf(plan), "were not checked")
	})
}

func TestTheDemosWaitingPodsStartOnAHealthyClone(t *testing.T) {
	withFixture(t, func(f *fixture) {
		waiting := func() (count int) {
			match, _ := filter.Parse("cluster:shop gpu", nil)
			for _, pool := range f.Start("desk").Fleet.Pools(f.t.Context(), match).Pools {
				count += pool.PendingPods().N
			}
			return count
		}
		before, request := waiting(), cloneOf(starved, asTypes("g6.xlarge"))
		request.Resize.Desired = ops.Exactly(3)
		f.Do(request)
		time.Sleep(5 * time.Minute)
		if after := waiting(); before != 3 || after != 0 {
			f.t.Errorf("%d pods waited, and then %d", before, after)
		}
	})
}

func TestACloneIsToldWhatIsWrongWithItAndWhatAppliesToIt(t *testing.T) {
	withFixture(t, func(f *fixture) {
		first := func(name string, changes ops.Copy) string {
			return f.Plan(cloneOf(name, changes)).Steps[0].Warnings[0].String()
		}
		wantText(f.t, first(starved, asTypes("m6i.xlarge")), "m6i.xlarge has no GPU, unlike the original's g5.xlarge")
		wantText(f.t, first("shop-sg/transcode", asTypes("ecs.g7.large")), "ecs.g7.large has no GPU")
		wantText(f.t, first("edge/vision", ops.Copy{}), "Try another type; "+fleet.WhyNoCatalog)
		wantText(f.t, first("payments/ledger", ops.Copy{}), "(us-east-1b) has run out of IP addresses, so no machine will start there. Try another subnet: subnet-")
		for name, changes := range map[string]ops.Copy{"payments/ledger": {}, starved: asTypes("g6.xlarge"), apps: asTypes("m5.large")} {
			if said := warningsOf(f.Plan(cloneOf(name, changes))); strings.Contains(said, "just failed") || strings.Contains(said, "no GPU") {
				f.t.Errorf("%s: %s", name, said)
			}
		}
		offered := f.Plan(cloneOf(starved, ops.Copy{})).Steps[0].Offers.Subnets[1]
		f.wantRefusal(f.Plan(cloneOf(starved, ops.Copy{Subnets: []string{offered.Name}})), "is a subnet's name; give its id, "+offered.ID)

		f.AWS.Deny("ec2:DescribeSubnets")
		wantText(f.t, first("payments/ledger", ops.Copy{}), "has run out of IP addresses")
	}, "ack", "karpenter")
}
