package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"pooldeck/backend"
)

// SilenceLimit is how long an overview waits on a cluster that sends nothing. One
// that is large and keeps sending takes as long as it needs.
const SilenceLimit = 3 * time.Second

var errSilence = errors.New("silence")

type (
	silenceKey  struct{}
	patienceKey struct{}
)

// Patiently lifts [SilenceLimit], for a caller that cannot go on without the cluster.
func Patiently(ctx context.Context) context.Context {
	return context.WithValue(ctx, patienceKey{}, true)
}

// unlessSilent runs work with a context that ends once the cluster has sent nothing for [SilenceLimit].
func (c *Client) unlessSilent(ctx context.Context, doing string, work func(context.Context) error) error {
	if ctx.Value(patienceKey{}) != nil {
		return work(ctx)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	timer := time.AfterFunc(SilenceLimit, func() { cancel(errSilence) })
	defer timer.Stop()
	err := work(context.WithValue(ctx, silenceKey{}, timer))
	if backend.KindOf(err) == backend.KindUnreachable && errors.Is(context.Cause(ctx), errSilence) {
		return c.failure(doing, context.DeadlineExceeded, false)
	}
	return err
}

// progressTracker starts a request's wait anew whenever some of its reply arrives.
type progressTracker struct{ next http.RoundTripper }

func (t progressTracker) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if timer, ok := request.Context().Value(silenceKey{}).(*time.Timer); ok && err == nil {
		response.Body = trackedBody{response.Body, timer}
	}
	return response, err
}

type trackedBody struct {
	io.ReadCloser
	timer *time.Timer
}

func (b trackedBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if n > 0 {
		b.timer.Reset(SilenceLimit)
	}
	return n, err
}
