//go:build integration

package eks

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/eks"
	"github.com/aws/aws-sdk-go-v2/service/eks/types"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/yaml"

	"pooldeck/backend"
	"pooldeck/internal/kubetest"
	"pooldeck/internal/mototest"
)

// Moto has no DescribeUpdate, no tags on node groups and no Auto Scaling
// groups behind them, so this is also the login with the fewest rights.
func TestAgainstMoto(t *testing.T) {
	ctx := t.Context()
	useProfiles(t, "", "testing")
	provider := New(backend.Connection{Source: "moto", Endpoint: mototest.Start(t)}, Options{Regions: []string{"us-east-1"}}).(amazon)
	c, role := must(provider.in(ctx, "us-east-1")), new("arn:aws:iam::123456789012:role/eks")
	must(write(ctx, c, nil, c.eks.CreateCluster, &eks.CreateClusterInput{Name: new("shop"), RoleArn: role, ResourcesVpcConfig: &types.VpcConfigRequest{}}))
	must(write(ctx, c, nil, c.eks.CreateNodegroup, &eks.CreateNodegroupInput{
		ClusterName: new("shop"), NodegroupName: new("web"), NodeRole: role, Subnets: []string{"subnet-1"}, ScalingConfig: must(wireSizes(sizes(1, 3, 5))),
	}))

	pools := listAll(ctx, provider)
	equal(t, len(pools), 1)
	pool := pools[0]
	equal(t, pool.Sizes, sizes(1, 3, 5))
	equal(t, pool.Ready.Known, false)
	holds(t, pool.Gaps, "Auto Scaling does not know")

	carryOut := func(change backend.Change) backend.Task {
		t.Helper()
		equal(t, must(provider.Preview(ctx, change)).Refusals, nil)
		return must(provider.Task(ctx, sentOf(change, must(provider.Apply(ctx, change)))))
	}
	update := func(action backend.Action, edit func(*backend.Spec)) {
		t.Helper()
		change := changeOf(action, pool, edit)
		equal(t, carryOut(change).State, backend.TaskUnseen)
		pool = must(provider.Pool(ctx, pool.Ref))
		equal(t, textOf(pool.Spec), textOf(change.After))
	}
	update(backend.Scale, func(s *backend.Spec) { s.Sizes = sizes(1, 4, 5) })
	update(backend.Scale, func(s *backend.Spec) { s.Sizes = sizes(2, 4, 6) })
	update(backend.SetTaints, func(s *backend.Spec) { s.Taints = []backend.Taint{{Key: "a", Value: "1", Effect: backend.NoSchedule}} })
	update(backend.SetTaints, func(s *backend.Spec) { s.Taints[0].Value = "2" })
	update(backend.SetTaints, func(s *backend.Spec) { s.Taints[0].Effect = backend.NoExecute })
	update(backend.SetTaints, func(s *backend.Spec) { s.Taints = nil })
	update(backend.SetLabels, func(s *backend.Spec) { s.Labels["team"] = "shop" })
	update(backend.SetLabels, func(s *backend.Spec) { delete(s.Labels, "team") })
	update(backend.Tune, func(s *backend.Spec) { s.Settings[maxUnavailable] = "2" })
	fails(t, provider.KeepRecord(ctx, pool, "v=1"), backend.KindUnsupported)
	equal(t, provider.KeepRecord(ctx, pool, ""), nil)
	update(backend.Suspend, func(s *backend.Spec) { s.Sizes = sizes(0, 0, 6) })
	update(backend.Resume, func(s *backend.Spec) { s.Sizes = sizes(2, 4, 6) })

	equal(t, carryOut(cloneOf(pool, "copy", nil)).State, backend.TaskDone)
	equal(t, carryOut(changeOf(backend.Delete, pool, nil)).State, backend.TaskDone)
	left := listAll(ctx, provider)
	equal(t, len(left), 1)
	equal(t, left[0].Pool+" "+left[0].Sizes.String(), "copy "+pool.Sizes.String())
}

func TestTheRealCRDAcceptsEveryExport(t *testing.T) {
	crd := sample(t, "crossplane/eks.aws.upbound.io_nodegroups.yaml")
	var files []string
	onAWS(t, func(t *testing.T, f *fixture) {
		for _, pool := range listAll(t.Context(), f) {
			file, _ := f.export(pool)
			files = append(files, file)
		}
		file, _ := f.exportFullGroup()
		files = append(files, file)
	})
	server := kubetest.Start(t)
	server.InstallCRDs(t, crd)
	client := must(dynamic.NewForConfig(server.Config))
	for _, file := range files {
		var object unstructured.Unstructured
		equal(t, yaml.Unmarshal([]byte(file), &object), nil)
		groups := client.Resource(object.GroupVersionKind().GroupVersion().WithResource("nodegroups"))
		made, err := groups.Create(t.Context(), &object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
		if err != nil {
			t.Fatalf("%v\n%s", err, file)
		}
		parameters := func(of *unstructured.Unstructured) any { return of.Object["spec"].(map[string]any)["forProvider"] }
		equal(t, parameters(made), parameters(&object))
	}
}
