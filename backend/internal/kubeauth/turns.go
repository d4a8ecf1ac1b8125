package kubeauth

import (
	"context"
	"errors"
	"path/filepath"
	"sync"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/tools/clientcmd/api"
)

// Plugins that nobody asked for run once for each cluster, and some are whole
// Python programs. A login that has expired hangs for all of its clusters, so
// no one login may take every turn.
const (
	backgroundAtOnce   = 4
	backgroundPerLogin = backgroundAtOnce - 1
)

var (
	backgroundTurns = semaphore.NewWeighted(backgroundAtOnce)
	loginTurns      sync.Map
)

type pluginLoginKey struct{ command, awsProfile string }

func (l *Login) awaitTurn(ctx context.Context, plugin *api.ExecConfig) (done func(), err error) {
	kept, _ := loginTurns.LoadOrStore(pluginLoginKey{plugin.Command, awsProfile(plugin)}, semaphore.NewWeighted(backgroundPerLogin))
	own := kept.(*semaphore.Weighted)
	if own.Acquire(ctx, 1) != nil {
		return nil, l.cutShort(ctx, plugin)
	}
	if backgroundTurns.Acquire(ctx, 1) == nil {
		return func() { backgroundTurns.Release(1); own.Release(1) }, nil
	}
	own.Release(1)
	if errors.Is(context.Cause(ctx), ErrTooSlow) {
		return nil, LoginError("log in to the clusters whose plugins hang, or list this cluster alone with cluster:NAME",
			"the login plugin %s was not run, because other logins are hanging", filepath.Base(plugin.Command))
	}
	return nil, l.cutShort(ctx, plugin)
}
