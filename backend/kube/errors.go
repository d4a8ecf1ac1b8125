package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

// read makes a call that is safe to repeat. doing completes "cannot …".
func read[T any](ctx context.Context, c *Client, doing string, call func() (T, error)) (T, error) {
	return wire.Read(ctx, func() (T, error) {
		value, err := call()
		if err != nil {
			return value, c.failure(doing, err, false)
		}
		return value, nil
	})
}

// failure puts an error of client-go's into words fit to show.
func (c *Client) failure(doing string, err error, write bool) *backend.Error {
	if known, ok := errors.AsType[*backend.Error](err); ok {
		return known
	}
	var failure *backend.Error
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok && refusal.ErrStatus.Code < http.StatusInternalServerError {
		failure = c.refusal(refusal)
	} else {
		failure = wire.Unanswered(err, write)
		failure.Remedy = fmt.Sprintf("check that %s can be reached from here; a private cluster needs its VPN or tunnel", c.server.Host)
	}
	if failure.Kind == backend.KindLost {
		failure.Remedy = "it may have gone through: look at the pool's nodes before trying again"
	}
	failure.Message = fmt.Sprintf("cannot %s: %s", doing, failure.Message)
	return failure
}

func (c *Client) refusal(err *apierrors.StatusError) *backend.Error {
	failure := backend.Errorf(backend.KindRejected, "%v", err)
	switch err.ErrStatus.Code {
	case http.StatusUnauthorized:
		failure.Kind, failure.Message = backend.KindLogin, "Kubernetes does not accept "+c.Via()
		failure.Remedy = "log in again, or ask the cluster's admin to give this identity access"
	case http.StatusForbidden:
		failure.Kind, failure.Remedy = backend.KindDenied, "ask the cluster's admin to allow that in RBAC, or name another kubeconfig context in the config"
	case http.StatusNotFound:
		failure.Kind, failure.Remedy = backend.KindNotFound, fmt.Sprintf("check the name, and that %s leads to this cluster", c.Via())
	case http.StatusTooManyRequests:
		failure.Kind, failure.Remedy = backend.KindThrottled, "try again shortly"
	case http.StatusConflict, http.StatusGone:
		failure.Kind, failure.Remedy = backend.KindBusy, "the cluster changed meanwhile, so try again"
	default:
		failure.Remedy = "check the cluster's admission policies, and any proxy in front of it"
	}
	return failure
}

// withNote is err with more said after its cause.
func withNote(err error, note string) error {
	failure, ok := errors.AsType[*backend.Error](err)
	if !ok {
		return err
	}
	noted := *failure
	noted.Message += " (" + note + ")"
	return &noted
}
