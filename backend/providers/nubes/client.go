package nubes

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/wire"
)

const (
	codeUnauthorized = "401"
	// The gateway now and then answers 401 to a good token.
	spuriousPause = 2 * time.Second
	mostMessage   = 2000
)

var errNotNubes = errors.New("the reply is not from the Nubes API; a proxy may be in the way")

// reply is a body that can tell whether it came from the API.
type reply interface{ genuine() bool }

// get reads path into a new T, trying again after passing faults.
func get[T reply](ctx context.Context, p *provider, path string) (*T, error) {
	return wire.Read(ctx, func() (*T, error) { return getOnce[T](ctx, p, path) })
}

func getOnce[T reply](ctx context.Context, p *provider, path string) (*T, error) {
	answer, err := p.ask(ctx, path)
	if err != nil {
		return nil, err
	}
	into := new(T)
	if json.Unmarshal(answer.Body, into) != nil || !(*into).genuine() {
		return nil, wire.Unanswered(errNotNubes, false)
	}
	return into, nil
}

func (p *provider) ask(ctx context.Context, path string) (wire.Reply, error) {
	got, err := p.call(ctx, http.MethodGet, path, nil)
	if failure, ok := errors.AsType[*backend.Error](err); ok && failure.Code == codeUnauthorized && wire.Sleep(ctx, spuriousPause) == nil {
		return p.call(ctx, http.MethodGet, path, nil)
	}
	return got, err
}

// call makes one request. An answer that is no success comes with its error.
func (p *provider) call(ctx context.Context, method, path string, body any) (wire.Reply, error) {
	token, err := p.options.token()
	if err != nil {
		return wire.Reply{}, err
	}
	writes := method != http.MethodGet
	var payload []byte
	if writes {
		payload = wire.JSON(body)
	}
	request, err := http.NewRequestWithContext(ctx, method, p.base+path, bytes.NewReader(payload))
	if err != nil {
		return wire.Reply{}, backend.Errorf(backend.KindRejected, "the request cannot be made: %v", err)
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Accept", "application/json")
	// The gateway turns away Go's own User-Agent and, by one account, calls without a Referer.
	request.Header.Set("User-Agent", p.userAgent())
	request.Header.Set("Referer", request.URL.Scheme+"://"+request.URL.Host+"/")
	if writes {
		request.Close = true
		request.Header.Set("Content-Type", "application/json")
	}
	got, err := wire.Send(p.conn, p.gate, request, writes)
	switch {
	case err != nil:
		return got, err
	case got.Status/100 != 2:
		return got, p.failure(ctx, got, token, writes)
	case bytes.HasPrefix(bytes.TrimSpace(got.Body), []byte("<")): // a web page
		return got, wire.Unanswered(errNotNubes, writes)
	}
	return got, nil
}

func (p *provider) userAgent() string { return cmp.Or(p.conn.UserAgent, "pooldeck") }

func (p *provider) failure(ctx context.Context, got wire.Reply, token string, writes bool) *backend.Error {
	said := mask.Text(complaintIn(got), append(secretsIn(ctx), token)...)
	failure := &backend.Error{Kind: wire.KindOfStatus(got.Status, writes), Message: cmp.Or(said, "Nubes answered "+http.StatusText(got.Status))}
	switch status := got.Status; {
	case status == http.StatusUnauthorized:
		failure = p.options.refused(token)
	case status == http.StatusForbidden && said == "":
		failure.Message = "the gateway in front of Nubes (DDoS-Guard) turned the call away before it reached the API"
		failure.Remedy = fmt.Sprintf("if it refuses the User-Agent %q, set another with the source's userAgent key, as in `userAgent: Mozilla/5.0`; "+
			"else try from another network", p.userAgent())
	case status == http.StatusForbidden:
		failure.Remedy = "use the token of a user who may do this"
	case status == http.StatusNotFound && said != "":
		failure.Kind = backend.KindNotFound
	case status == http.StatusNotFound:
		failure.Remedy = "check the source's endpoint, which usually ends in /api/v1/svc"
	case status == http.StatusTooManyRequests:
		p.gate.Throttled()
	}
	failure.Code = fmt.Sprint(got.Status)
	return failure
}

// complaintIn reads any of the API's five shapes of error. Field names match in any case.
func complaintIn(got wire.Reply) string {
	var body struct {
		Error                  json.RawMessage
		Title, Detail, Message text
	}
	if json.Unmarshal(got.Body, &body) != nil {
		return ""
	}
	var nested struct{ Message text }
	var headline text
	if json.Unmarshal(body.Error, &nested) != nil {
		_ = json.Unmarshal(body.Error, &headline)
	}
	first, second := cmp.Or(nested.Message, headline, body.Title, body.Message), body.Detail
	if first != "" && second != "" && first != second {
		return plain(string(first + ": " + second))
	}
	return plain(string(cmp.Or(first, second)))
}

var lineBreak = regexp.MustCompile(`(?i)<br ?/?>`)

// plain undoes the HTML in the API's texts.
func plain(text string) string {
	return strings.TrimSpace(html.UnescapeString(lineBreak.ReplaceAllString(text, "\n")))
}
