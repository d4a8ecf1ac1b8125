package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// contextUntilSignal gives a context that ends when the run is told to stop.
func (p *program) contextUntilSignal() (context.Context, context.CancelFunc) {
	told, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(told, stop)
	ctx, cancel := context.WithCancel(told)
	// Asking for a signal that nohup has set aside would bring it back.
	if !signal.Ignored(syscall.SIGHUP) {
		hangUps := make(chan os.Signal, 1)
		signal.Notify(hangUps, syscall.SIGHUP)
		go func() {
			for range hangUps {
				if !p.detached.Load() {
					cancel()
				}
			}
		}()
	}
	return ctx, cancel
}

// detach keeps a closed terminal or pipe from ending the run, which would leave
// a confirmed batch half done with no one to tell. It lasts until reattach.
func (p *program) detach() (reattach func()) {
	p.detached.Store(true)
	restore := surviveClosedPipe()
	return func() {
		p.detached.Store(false)
		restore()
	}
}

// surviveClosedPipe makes a write to one fail, where it would end the process.
func surviveClosedPipe() (restore func()) {
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	return func() { signal.Stop(brokenPipes) }
}
