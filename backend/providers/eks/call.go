package eks

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"

	"pooldeck/backend"
	"pooldeck/backend/internal/wire"
)

const (
	pageSize   = 100
	writeTries = 3
)

// exchange is the HTTP side of one call, which the SDK does not hand back.
type exchange struct {
	sent      bool
	status    int
	requestID string
	body      []byte
}

type exchangeKey struct{}

// recorder fills in the exchange that a request's context carries.
type recorder struct {
	next      *http.Client
	userAgent string
}

func (r recorder) Do(request *http.Request) (*http.Response, error) {
	seen := request.Context().Value(exchangeKey{}).(*exchange)
	seen.sent = true
	request.Header.Set("User-Agent", strings.TrimSpace(r.userAgent+" "+request.UserAgent()))
	response, err := r.next.Do(request)
	if err != nil {
		return nil, err
	}
	seen.status, seen.requestID = response.StatusCode, response.Header.Get("X-Amzn-Requestid")
	seen.body, err = io.ReadAll(response.Body)
	response.Body = io.NopCloser(bytes.NewReader(seen.body))
	return response, err
}

// operation is a method of one of the SDK's clients.
type operation[In, Out, Option any] func(context.Context, *In, ...func(*Option)) (*Out, error)

// reply is an operation's output, with the exchange that brought it.
type reply[Out any] struct {
	out *Out
	exchange
}

var (
	errWebPage    = errors.New("the answer was a web page, not the API's; a proxy may be in the way")
	errEmptyReply = errors.New("the answer was empty")
)

func call[In, Out, Option any](ctx context.Context, c *client, writes bool, send operation[In, Out, Option], input *In) (reply[Out], error) {
	var got reply[Out]
	var err error
	got.out, err = send(context.WithValue(ctx, exchangeKey{}, &got.exchange), input)
	// The SDK can take either of these for a list with nothing in it.
	switch {
	case strings.HasPrefix(http.DetectContentType(got.body), "text/html"):
		err = errWebPage
	case err == nil && !writes && len(got.body) == 0:
		err = errEmptyReply
	}
	if err == nil {
		return got, nil
	}
	failure := c.classify(err, got.exchange, writes)
	switch failure.Kind {
	case backend.KindThrottled:
		c.gate.Throttled()
	case backend.KindLogin:
		c.expire()
	}
	return got, failure
}

// read makes a call that changes nothing, and so may be repeated.
func read[In, Out, Option any](ctx context.Context, c *client, send operation[In, Out, Option], input *In) (reply[Out], error) {
	return wire.Read(ctx, func() (reply[Out], error) { return call(ctx, c, false, send, input) })
}

// write sends a change. A lost answer is recovered by repeating it, for as long as mayRepeat, which may be nil, agrees.
func write[In, Out, Option any](ctx context.Context, c *client, mayRepeat func() bool, send operation[In, Out, Option], input *In) (reply[Out], error) {
	ctx = wire.Urgent(ctx)
	var lost error
	for try := 0; ; try++ {
		got, err := call(ctx, c, true, send, input)
		kind := backend.KindOf(err)
		if kind == backend.KindLost {
			lost = err
		}
		passing := kind == backend.KindLost || kind == backend.KindThrottled && lost != nil
		if mayRepeat != nil && passing && try < writeTries-1 && wire.Sleep(ctx, wire.Backoff(try)) == nil && mayRepeat() {
			continue
		}
		// The refusal of a repeat does not say that the first try was refused.
		if err != nil && lost != nil {
			err = lost
		}
		return got, err
	}
}

// everyPage follows a list to its end, however short its pages are. token is input's NextToken.
func everyPage[T, In, Out, Option any](
	ctx context.Context, c *client, send operation[In, Out, Option], input *In, token **string, split func(*Out) (items []T, next *string),
) (all []T, err error) {
	err = wire.Pages("", func(from string) (string, error) {
		*token = optional(from)
		page, err := read(ctx, c, send, input)
		if err != nil {
			return "", err
		}
		items, next := split(page.out)
		all = append(all, items...)
		return aws.ToString(next), nil
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}
