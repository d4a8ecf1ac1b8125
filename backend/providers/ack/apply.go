package ack

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// modification is the body of ModifyClusterNodePool, which leaves alone what
// is left out. A size of zero and an empty list, which clears, are sent.
type modification struct {
	AutoScaling *bounds `json:"auto_scaling,omitempty"`
	Group       struct {
		Desired *int `json:"desired_size"`
	} `json:"scaling_group,omitzero"`
	Kubernetes  kubernetesChange `json:"kubernetes_config,omitzero"`
	Management  *management      `json:"management,omitempty"`
	UpdateNodes bool             `json:"update_nodes"`
}

// bounds travel together, because ACK takes one that is left out as false or 0.
type bounds struct {
	Enable bool `json:"enable"`
	Min    int  `json:"min_instances"`
	Max    int  `json:"max_instances"`
}

type kubernetesChange struct {
	Labels        []pair          `json:"labels,omitzero"`
	Taints        []backend.Taint `json:"taints,omitzero"`
	Unschedulable *bool           `json:"unschedulable,omitempty"`
}

func modificationFor(change backend.Change) (modification, error) {
	switch change.Action {
	case backend.Scale, backend.Suspend, backend.Resume:
		return resize(change.Pool.Sizes, change.After.Sizes)
	case backend.SetTaints:
		return modification{Kubernetes: kubernetesChange{Taints: append([]backend.Taint{}, change.After.Taints...)}, UpdateNodes: true}, nil
	case backend.SetLabels:
		labels := []pair{}
		for _, key := range slices.Sorted(maps.Keys(change.After.Labels)) {
			labels = append(labels, pair{key, change.After.Labels[key]})
		}
		return modification{Kubernetes: kubernetesChange{Labels: labels}, UpdateNodes: true}, nil
	case backend.Tune:
		return settingsChange{change.Pool.Settings, change.After.Settings}.body(), nil
	}
	return modification{}, backend.Errorf(backend.KindUnsupported, "ACK has no call to %s a pool", change.Action)
}

func resize(before, after backend.Sizes) (body modification, err error) {
	switch {
	case after.Mode == backend.Autoscaled && after.Min.Known && after.Max.Known:
		body.AutoScaling = &bounds{Enable: true, Min: after.Min.N, Max: after.Max.N}
	case after.Mode == backend.Fixed && after.Desired.Known:
		body.Group.Desired = &after.Desired.N
		if before.Mode == backend.Autoscaled {
			body.AutoScaling = &bounds{Min: before.Min.N, Max: before.Max.N}
		}
	default:
		// A size that is not known must never be sent as zero.
		err = backend.Errorf(backend.KindRejected, "an ACK pool needs a desired size, or both min and max, and was given %s", after)
	}
	return body, err
}

func (p *provider) writeFor(ctx context.Context, change backend.Change) (call, error) {
	switch change.Action {
	case backend.Replace:
		return removal(change), nil
	case backend.Delete:
		if !setsMin(change.Step) {
			return deletion(change.Pool), nil
		}
		change.Action = backend.Scale
	case backend.Clone, backend.Create:
		draft, err := p.draftFor(ctx, change)
		if err != nil {
			return call{}, err
		}
		if len(draft.Refusals) > 0 {
			return call{}, backend.Errorf(backend.KindRejected, "%s", draft.Refusals[0].Reason)
		}
		return draft.call(), nil
	}
	body, err := modificationFor(change)
	return body.call(change.Pool.Ref), err
}

func (m modification) call(ref backend.Ref) call {
	modify := poolCall("ModifyClusterNodePool", http.MethodPut, ref)
	modify.body = wire.JSON(m)
	return modify
}

// Apply never repeats a write that may have landed: ACK has no idempotency token.
func (p *provider) Apply(ctx context.Context, change backend.Change) (backend.Receipt, error) {
	ctx = wire.Urgent(ctx)
	if change.Step == stepDropRecord {
		return backend.Receipt{}, p.dropRecord(ctx, change.Pool)
	}
	write, err := p.writeFor(ctx, change)
	if err != nil {
		return backend.Receipt{}, err
	}
	return p.submit(ctx, write)
}

func (p *provider) submit(ctx context.Context, write call) (backend.Receipt, error) {
	reply, err := p.send(ctx, write.expecting("task_id", "nodepool_id", "request_id", "RequestId"))
	if err != nil {
		return backend.Receipt{}, err
	}
	var accepted struct {
		TaskID    string `json:"task_id"`
		PoolID    string `json:"nodepool_id"`
		RequestID string `json:"request_id"`
	}
	if json.Unmarshal(reply.Body, &accepted) != nil {
		return backend.Receipt{}, write.unreadable()
	}
	receipt := backend.Receipt{TaskID: accepted.TaskID, RequestID: cmp.Or(accepted.RequestID, reply.Header.Get(requestIDHeader))}
	if write.method == http.MethodPost {
		receipt.PoolID = accepted.PoolID
		p.sentSecrets.Store(receipt.TaskID, write.secrets)
		p.sentSecrets.Store(receipt.PoolID, write.secrets)
	}
	return receipt, nil
}
