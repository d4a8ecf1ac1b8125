//go:build unix

package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// stopWhenUnread ends a run whose reader has left, as after `| head -1`. The next write may be hours away.
func stopWhenUnread(ctx context.Context, output io.Writer, stop func()) {
	file, ok := output.(*os.File)
	if !ok {
		return
	}
	polled := []unix.PollFd{{Fd: int32(file.Fd()), Events: unix.POLLOUT}}
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second / 2):
		}
		if _, err := unix.Poll(polled, 0); err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
			stop()
		}
	}
}

func isClosedPipe(err error) bool { return errors.Is(err, unix.EPIPE) }
