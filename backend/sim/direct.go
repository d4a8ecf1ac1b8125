package sim

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"syscall"
)

// Direct is a transport that hands requests to a handler without a socket,
// which lets a test run on the clock of testing/synctest.
func Direct(handler http.Handler) http.RoundTripper { return direct{handler} }

type direct struct{ handler http.Handler }

func (d direct) RoundTrip(request *http.Request) (*http.Response, error) {
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	ctx, hangUp := context.WithCancel(request.Context())
	served := request.Clone(ctx)
	served.RequestURI = request.URL.RequestURI()
	if served.Host == "" {
		served.Host = request.URL.Host
	}
	if served.Body == nil {
		served.Body = http.NoBody
	}

	reader, writer := io.Pipe()
	context.AfterFunc(ctx, func() { _ = writer.CloseWithError(ctx.Err()) })
	reply := &pipedReply{header: http.Header{}, body: writer, started: make(chan *http.Response, 1)}
	go reply.serve(d.handler, served)

	select {
	case response := <-reply.started:
		if response == nil {
			hangUp()
			return nil, fmt.Errorf("read: %w", syscall.ECONNRESET)
		}
		response.Request, response.Body = request, replyBody{reader, hangUp}
		return response, nil
	case <-ctx.Done():
		hangUp()
		return nil, ctx.Err()
	}
}

type pipedReply struct {
	header  http.Header
	body    *io.PipeWriter
	once    sync.Once
	started chan *http.Response
}

func (p *pipedReply) serve(handler http.Handler, request *http.Request) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
			p.Flush()
			_ = p.body.Close()
		case http.ErrAbortHandler:
			p.once.Do(func() { p.started <- nil })
			_ = p.body.CloseWithError(io.ErrUnexpectedEOF)
		default:
			panic(cause)
		}
	}()
	handler.ServeHTTP(p, request)
}

func (p *pipedReply) Header() http.Header { return p.header }

func (p *pipedReply) WriteHeader(status int) {
	p.once.Do(func() {
		p.started <- &http.Response{
			Status: fmt.Sprintf("%d %s", status, http.StatusText(status)), StatusCode: status,
			Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: p.header.Clone(), ContentLength: -1,
		}
	})
}

func (p *pipedReply) Write(data []byte) (int, error) {
	p.Flush()
	return p.body.Write(data)
}

func (p *pipedReply) Flush() { p.WriteHeader(http.StatusOK) }

type replyBody struct {
	io.Reader
	hangUp context.CancelFunc
}

func (b replyBody) Close() error {
	b.hangUp()
	return nil
}
