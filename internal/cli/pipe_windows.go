package cli

import (
	"context"
	"errors"
	"io"

	"golang.org/x/sys/windows"
)

// stopWhenUnread has nothing to ask: Windows tells of a closed pipe only at a write.
func stopWhenUnread(context.Context, io.Writer, func()) {}

func isClosedPipe(err error) bool {
	return errors.Is(err, windows.ERROR_NO_DATA) || errors.Is(err, windows.ERROR_BROKEN_PIPE)
}
