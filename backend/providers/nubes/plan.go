package nubes

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pooldeck/backend"
)

const modify = "modify"

// plan is an operation that is ready to be created. Making one only reads.
type plan struct {
	in   *instance
	name string
	id   int
	// params is the live values with the change made, and changed the one that differs.
	params  fields
	changed string
	// entries is empty for an operation that takes no parameters.
	entries []entry
	unset   []string
	// draft is an operation of this name that was created and never run.
	draft uid
}

func rejected(format string, args ...any) error {
	return backend.Errorf(backend.KindRejected, format, args...)
}

// operationFor names the operation that carries out a change.
func operationFor(in *instance, change backend.Change) string {
	isGroup := in.isCluster() && change.Pool.Pool != backend.WholeCluster
	if change.Action == backend.Scale || change.Action == backend.Tune || isGroup && change.Action != backend.Reconcile {
		return modify
	}
	return string(change.Action)
}

func (p *provider) plan(ctx context.Context, in *instance, change backend.Change) (*plan, error) {
	ctx = in.hidingSecrets(ctx)
	pl := &plan{in: in, name: operationFor(in, change), params: in.params()}
	id := in.offers(pl.name)
	switch {
	case in.asleep() && change.Action == backend.Delete:
		return nil, rejected("a suspended instance can be deleted only after 14 days, and only in the Nubes web console; to delete it now, resume it first")
	case in.asleep() && (pl.name == modify || change.After.Sizes != change.Pool.Sizes):
		return nil, rejected("Nubes cannot change %s while it is suspended; resume it as it is, then change it", in.name())
	case !id.Known:
		return nil, rejected("Nubes does not offer %s for %s, whose status is %q", pl.name, in.name(), in.Status)
	}
	pl.id = id.N
	if pl.name == modify {
		if err := pl.edit(change); err != nil {
			return nil, err
		}
	}
	if pl.name == modify || change.Action == backend.Redeploy {
		blank, err := p.defaultForm(ctx, pl.id)
		if err != nil {
			return nil, err
		}
		if pl.entries, pl.unset, err = blank.fill(in, pl.params, pl.changed); err != nil {
			return nil, err
		}
	}
	// Without the history a draft goes unnoticed, and Nubes itself will then object.
	if last, _ := p.lastOperation(ctx, in); last != nil && last.isDraft() && in.LastOperation.is(pl.name) {
		pl.draft = last.uid
	}
	return pl, nil
}

func (pl *plan) edit(change backend.Change) error {
	if pl.in.isApp() {
		return pl.editApp(change)
	}
	pl.changed = workersParam
	groups := pl.in.groups()
	named := func(group fields) bool { return groupName(group) == change.Pool.Pool }
	i := slices.IndexFunc(groups, named)
	switch {
	case i < 0:
		return unreadable(workersParam)
	case slices.ContainsFunc(groups[i+1:], named):
		return rejected("two worker groups are named %s; rename one in the web console", change.Pool.Pool)
	case change.Action == backend.Delete:
		groups = slices.Delete(groups, i, i+1)
	default:
		if err := resize(groups[i], change.After.Sizes); err != nil {
			return err
		}
	}
	// Apply comes here too, with the live groups, and so stops the last of several writes that each looked harmless.
	if !slices.ContainsFunc(groups, hasWorker) {
		return rejected("this would leave %s with no worker, and Nubes needs one in every cluster; to stop the whole cluster, run: %s",
			pl.in.name(), suspendCommand(change.Pool.ClusterRef()))
	}
	pl.params.set(workersParam, groups)
	return nil
}

// hasWorker is false of a group whose size cannot be read.
func hasWorker(group fields) bool {
	sizes := groupSizes(group)
	return sizes.Desired.Or(sizes.Min).N > 0
}

var shellWord = regexp.MustCompile(`^[\w.-]+$`)

func suspendCommand(cluster backend.Ref) string {
	if !shellWord.MatchString(cluster.Cluster) {
		cluster.Cluster = cluster.ClusterID
	}
	return "pooldeck suspend --cluster " + cluster.String()
}

func resize(group fields, sizes backend.Sizes) error {
	autoscaled := sizes.Mode == backend.Autoscaled
	if autoscaled && (sizes.Min.N < 1 || sizes.Max.N < sizes.Min.N) || !autoscaled && (!sizes.Desired.Known || sizes.Desired.N < 0) {
		return rejected("a worker group cannot have the sizes %s; autoscaling needs 1 ≤ min ≤ max", sizes)
	}
	if autoscaled != group.text("autoscale").yes() {
		group.set("autoscale", autoscaled)
	}
	if !autoscaled {
		group.set("count", sizes.Desired.N)
		return nil
	}
	group.set("autoscaleMin", sizes.Min.N)
	group.set("autoscaleMax", sizes.Max.N)
	// A suspend leaves 0 here. Autoscaling overrides it, but is not known to start from no nodes.
	if group.text("count").count().Is(0) {
		group.set("count", sizes.Min.N)
	}
	return nil
}

func (pl *plan) editApp(change backend.Change) error {
	pl.changed = resourcesParam
	resources := pl.params.object(resourcesParam)
	if resources == nil {
		return unreadable(resourcesParam)
	}
	if replicas := change.After.Sizes.Desired; replicas != change.Pool.Sizes.Desired {
		if !slices.Contains(appRules.Sizes.Only, replicas.N) {
			return rejected("an app has 1, 3, 5 or 7 replicas, not %s; to stop it, suspend it", replicas)
		}
		resources.set("replicas", replicas.N)
	}
	for key, value := range change.After.Settings {
		n, err := strconv.Atoi(value)
		if err != nil || n < 1 {
			return rejected("%s must be a whole number above 0, not %q", key, value)
		}
		resources.set(key, n)
	}
	pl.params.set(resourcesParam, resources)
	return nil
}

// current checks that the instance is still what a change was planned for.
func (p *provider) current(in *instance, change backend.Change) error {
	now, err := in.pool(p.conn.Source, change.Pool.Ref)
	switch was := change.Pool; {
	case err != nil:
		return err
	case now.Rules.WhyNot(change.Action) != "":
		return backend.Errorf(backend.KindUnsupported, "%s", now.Rules.WhyNot(change.Action))
	case in.busy():
		return backend.Errorf(backend.KindBusy, "%s", now.Rules.Blocked)
	case now.Rules.Blocked != "":
		return rejected("%s", now.Rules.Blocked)
	case now.Sizes != was.Sizes || now.Asleep != was.Asleep || !maps.Equal(now.Settings, was.Settings):
		return backend.Errorf(backend.KindBusy, "%s was changed by someone else a moment ago; check it with `pooldeck describe`, and try again", in.name())
	}
	return nil
}

func (p *provider) Preview(ctx context.Context, change backend.Change) (preview backend.Preview, err error) {
	if change.Pool.Rules.Blocked != "" {
		return preview, nil
	}
	in, err := p.find(ctx, change.Pool.Ref)
	if err != nil {
		return preview, err
	}
	pl, err := p.plan(ctx, in, change)
	if backend.KindOf(err) == backend.KindRejected {
		preview.Refusals = []backend.Refusal{{Reason: in.conceal(err.Error())}}
		return preview, nil
	} else if err != nil {
		return preview, in.concealError(err)
	}
	if pl.draft == "" {
		preview.Calls = append(preview.Calls, fmt.Sprintf("POST /instanceOperations: %s %s", pl.name, in.name()))
	}
	for _, e := range pl.entries {
		note := "as it is"
		if text(e.code).is(pl.changed) {
			note = "changed"
		}
		preview.Calls = append(preview.Calls, fmt.Sprintf("POST /instanceOperationCfsParams: %s, %s", e.code, note))
	}
	preview.Calls = append(preview.Calls, "POST /instanceOperations/ID/run")
	pl.warn(&preview, change)
	return preview, nil
}

func (pl *plan) warn(preview *backend.Preview, change backend.Change) {
	warn := func(applies bool, text string) {
		if applies {
			preview.Warn("%s", text)
		}
	}
	before, after := change.Pool.Sizes, change.After.Sizes
	onGroup, deletes := pl.name == modify && pl.in.isCluster(), change.Action == backend.Delete
	shrinks := deletes || after.Desired.Or(after.Max).N < before.Desired.Or(before.Max).N
	warn(pl.name == modify, "If Terraform manages "+pl.in.name()+", its plan will not show this change and its next modify will overwrite it.")
	warn(onGroup && shrinks, "Nubes does not remove a node whose pods hold named-disk volumes; move those pods first.")
	warn(onGroup && after.AtZero(), "Nubes needs one worker in every cluster, so if all its groups are taken to zero, the last is refused. "+
		"To stop the whole cluster, run: "+suspendCommand(change.Pool.ClusterRef()))
	warn(onGroup && deletes, "The group is deleted by leaving it out of the cluster's worker list.")
	warn(onGroup && change.Action == backend.Suspend && before.Mode == backend.Autoscaled, "Nubes cannot autoscale from 0, so autoscaling is switched off until the resume.")
	if pl.name == "suspend" && pl.in.isCluster() {
		preview.Alarm("This stops every machine of the cluster, the control plane too. Its addresses are kept.")
	}
	warn(pl.name == "suspend", "While suspended it cannot be changed, and can be deleted only after 14 days, in the web console.")
	warn(pl.name == "redeploy", "The app is built again from what its Git repository holds now.")
	warn(pl.draft != "", "Nubes holds a "+pl.name+" that was drafted and never run. This change takes that draft over, with the values here.")
	warn(len(pl.unset) > 0, "Nubes shows no value for "+strings.Join(pl.unset, ", ")+", so none is sent.")
}
