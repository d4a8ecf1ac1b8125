package cli

import (
	"cmp"
	"io"
	"slices"
	"sync"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/ops"
	"pooldeck/backend/store"
)

// progressEvery keeps the steps that pass in a moment out of a cron job's log.
const progressEvery = 500 * time.Millisecond

// showProgress prints a line whenever one of the operations has news, until stop is called.
// Others with news take their turns with it, so that no lines mix.
func (p *program) showProgress(runner *ops.Runner, ours func(*store.Operation) bool, others ...func(io.Writer)) (stop func()) {
	done := make(chan struct{})
	var printing sync.WaitGroup
	printing.Go(func() {
		began, last, told := time.Now(), map[int64]string{}, backend.Told{}
		for {
			select {
			case <-done:
				return
			case <-time.After(progressEvery):
			}
			for _, drawNews := range others {
				drawNews(p.stderr)
			}
			operations, _ := runner.Operations()
			for _, operation := range slices.Backward(operations) {
				status := cmp.Or(operation.Progress, string(operation.Outcome))
				if ours(operation) && status != last[operation.ID] {
					last[operation.ID] = status
					status = told.Once(operation.Ref.Pool, status, operation.Cause)
					p.say("%6s  %s: %s", time.Since(began).Round(time.Second), operation.Ref.Address, status)
				}
			}
		}
	})
	return func() {
		close(done)
		printing.Wait()
	}
}
