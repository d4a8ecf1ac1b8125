//go:build integration

package eks

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/autoscaling"
	scaling "github.com/aws/aws-sdk-go-v2/service/autoscaling/types"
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

// Moto has no instance refreshes, so this also meets a secondary call that fails.
func TestSelfManagedGroupsAgainstMoto(t *testing.T) {
	ctx := t.Context()
	useProfiles(t, "", "testing")
	provider := New(backend.Connection{Source: "moto", Endpoint: mototest.Start(t)}, Options{Regions: []string{"us-east-1"}}).(amazon)
	c, groups := must(provider.in(ctx, "us-east-1")), provider.Groups().(selfManaged)
	must(write(ctx, c, nil, c.scaling.CreateLaunchConfiguration, &autoscaling.CreateLaunchConfigurationInput{
		LaunchConfigurationName: new("nodes"), ImageId: new("ami-12c6146b"), InstanceType: new("m5.large"),
	}))
	const name = "blue/green nodes"
	for name, keys := range map[string][]string{
		name: {clusterTagPrefix + "shop"}, "elsewhere": {clusterTagPrefix + "other"}, "no-cluster": nil,
		"eks-web-1": {clusterTagPrefix + "shop", "eks:nodegroup-name", "eks:cluster-name"},
	} {
		must(write(ctx, c, nil, c.scaling.CreateAutoScalingGroup, &autoscaling.CreateAutoScalingGroupInput{
			AutoScalingGroupName: &name, LaunchConfigurationName: new("nodes"), AvailabilityZones: []string{"us-east-1a"},
			MinSize: aws.Int32(1), DesiredCapacity: aws.Int32(3), MaxSize: aws.Int32(5),
			Tags: backend.Map(keys, func(key string) scaling.Tag {
				return scaling.Tag{Key: &key, Value: new("owned"), PropagateAtLaunch: new(true)}
			}),
		}))
	}
	must(write(ctx, c, nil, c.scaling.PutScheduledUpdateGroupAction, &autoscaling.PutScheduledUpdateGroupActionInput{
		AutoScalingGroupName: new(name), ScheduledActionName: new("mornings"), Recurrence: new("0 8 * * *"), MaxSize: aws.Int32(9),
	}))

	pools := must(groups.GroupsOf(ctx, []backend.Cluster{{Ref: backend.Ref{Address: backend.Address{Source: "moto", Region: "us-east-1", Cluster: "shop"}}}}))
	if len(pools) != 1 {
		t.Fatalf("%+v", pools)
	}
	pool := pools[0]
	equal(t, textOf([]any{pool.Pool, pool.Sizes, pool.Machines, pool.InstanceTypes}), textOf([]any{"asg:" + name, sizes(1, 3, 5), 3, []string{"m5.large"}}))
	holds(t, must(groups.Document(ctx, pool.Ref)), `"MaxSize": 5`)

	carryOut := func(change backend.Change, want backend.Sizes) backend.Preview {
		t.Helper()
		preview := must(groups.Preview(ctx, change))
		equal(t, preview.Refusals, nil)
		equal(t, must(groups.Task(ctx, sentOf(change, must(groups.Apply(ctx, change))))).State, backend.TaskUnseen)
		pool = must(groups.Pool(ctx, pool.Ref))
		equal(t, pool.Sizes, want)
		equal(t, pool.Total, want.Desired)
		return preview
	}
	preview := carryOut(resize(backend.Scale, pool, sizes(1, 4, 6)), sizes(1, 4, 6))
	holds(t, preview.Warnings, "The scheduled action mornings sets MaxSize=9", "Instance refreshes were not checked")
	equal(t, groups.KeepRecord(ctx, pool, "v=1 min=1"), nil)
	carryOut(resize(backend.Suspend, pool, sizes(0, 0, 0)), sizes(0, 0, 0))
	equal(t, pool.RecordText, "v=1 min=1")
	equal(t, groups.KeepRecord(ctx, pool, ""), nil)
	carryOut(resize(backend.Resume, pool, sizes(1, 4, 6)), sizes(1, 4, 6))
	equal(t, pool.RecordText, "")
	for _, shrink := range []bool{false, true} {
		change, want := changeOf(backend.Replace, pool, nil), pool.Sizes
		change.Machines, change.Shrink = []string{pool.Members[0].ID}, shrink
		if shrink {
			want.Desired.N--
		}
		carryOut(change, want)
		lacks(t, pool.Members, change.Machines[0])
	}
	must(write(ctx, c, nil, c.scaling.SuspendProcesses, &autoscaling.SuspendProcessesInput{AutoScalingGroupName: new(name), ScalingProcesses: []string{"Terminate"}}))
	must(write(ctx, c, nil, c.scaling.SetInstanceProtection, &autoscaling.SetInstanceProtectionInput{
		AutoScalingGroupName: new(name), InstanceIds: []string{pool.Members[0].ID}, ProtectedFromScaleIn: new(true),
	}))
	pool = must(groups.Pool(ctx, pool.Ref))
	holds(t, pool.Holds(), "scale-in protection on 1 machine", "suspended Terminate process")
}

// Moto has no Pricing, and one made-up spot price. Its instance types are copies of EC2's.
func TestEC2AndSTSAgainstMoto(t *testing.T) {
	ctx := t.Context()
	useProfiles(t, "", "testing")
	provider := New(backend.Connection{Source: "moto", Endpoint: mototest.Start(t)}, Options{Regions: []string{"us-east-1"}}).(amazon)
	holds(t, must(provider.Identity(ctx)), "arn:aws:", "123456789012")
	equal(t, must(provider.Price(ctx, spotQuery)).ByZone["us-east-1b"], 0.00001)

	pool := backend.Pool{Ref: backend.Ref{Address: backend.Address{Source: "moto", Region: "us-east-1", Cluster: "shop"}}}
	found := must(provider.InstanceTypes(ctx, pool, []string{"g5.xlarge", "inf2.xlarge", "m7g.large", "g5.huge"}))
	equal(t, namesOf(found), []string{"g5.xlarge", "inf2.xlarge", "m7g.large"})
	holds(t, found[0], "Arch:amd64 CPUs:4 MemoryMiB:16384 GPUs:1 GPUMaker:nvidia Zones:[us-east-1a")
	holds(t, found[1], "GPUs:1 GPUMaker:aws")
	alike := namesOf(must(provider.TypesLike(ctx, pool, found[2])))
	holds(t, alike, "c7g.large", "t4g.small")
	lacks(t, alike, "m6i")
	lacks(t, alike, "xlarge")

	ec2, c := must(provider.ec2In(ctx, pool.Region)), must(provider.in(ctx, pool.Region))
	defaults := must(describeEC2[ec2Subnet](ctx, ec2, ec2Query{action: "DescribeSubnets"}))
	must(write(ctx, c, nil, c.eks.CreateCluster, &eks.CreateClusterInput{
		Name: &pool.Cluster, RoleArn: new("arn:aws:iam::123456789012:role/eks"), ResourcesVpcConfig: &types.VpcConfigRequest{SubnetIds: []string{defaults[0].ID}},
	}))
	pool.Subnets = []string{defaults[1].ID, "subnet-none"}
	subnets := must(provider.Subnets(ctx, pool))
	equal(t, len(subnets), 2)
	holds(t, subnets[0], "Zone:us-east-1", "FreeAddresses:4091", "Public:true")
	unknown := ec2Query{action: "DescribeSubnets", params: map[string][]string{"SubnetId.1": {"subnet-none"}}}
	fails(t, errorOf(describeEC2[ec2Subnet](ctx, ec2, unknown)), backend.KindRejected, "InvalidSubnetID.NotFound")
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
