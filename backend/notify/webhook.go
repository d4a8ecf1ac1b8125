// Package notify posts the end of a batch to an incoming webhook, in the form that Slack and Mattermost take.
package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"

	"pooldeck/backend"
	"pooldeck/backend/store"
)

// Webhook is an ops.Notifier. Its URL is a secret, so no error of it quotes
// the URL, any part of that, or an answer, which may repeat it.
type Webhook[Row any] struct {
	// Variable is the name of the environment variable that held URL.
	Variable, URL string
	// RowOf gives an operation as the commands' JSON has it.
	RowOf func(store.Operation) Row
	// Transport, if not nil, replaces the network.
	Transport http.RoundTripper
}

type message[Row any] struct {
	Text       string `json:"text"`
	Operations []Row  `json:"operations"`
}

// Name is the variable's.
func (w Webhook[Row]) Name() string { return w.Variable }

// Origin says where the URL comes from. A name that is not in capitals may be the URL's key, pasted by mistake.
func (w Webhook[Row]) Origin() string {
	if w.Variable != strings.ToUpper(w.Variable) {
		return "the variable that urlEnv names"
	}
	return w.Variable
}

// Check says why the URL is none.
func (w Webhook[Row]) Check() error {
	_, err := w.address()
	return err
}

// Encrypted reports whether the URL is https.
func (w Webhook[Row]) Encrypted() bool {
	address, err := w.address()
	return err == nil && address.Scheme == "https"
}

func (w Webhook[Row]) address() (*url.URL, error) {
	// Some env files hand their quotes on.
	text := strings.Trim(strings.TrimSpace(w.URL), `"'`)
	address, err := url.Parse(text)
	switch {
	case text == "":
		return nil, fmt.Errorf("%s is not set; export it with the webhook's URL", w.Origin())
	case err != nil || address.Hostname() == "" || address.Scheme != "https" && address.Scheme != "http":
		return nil, fmt.Errorf("%s holds no URL; set it to the webhook's whole URL, starting with https://", w.Origin())
	}
	return address, nil
}

// Post sends one request, and follows no redirect: the next host would get the URL as its referrer.
func (w Webhook[Row]) Post(ctx context.Context, operations []store.Operation, unread []string) error {
	address, err := w.address()
	if err != nil {
		return err
	}
	body, err := json.Marshal(message[Row]{Text(operations, unread), backend.Map(operations, w.RowOf)})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return w.failure(causeOf(err))
	}
	request.Close = true
	request.Header.Set("Content-Type", "application/json")
	client := http.Client{Transport: w.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := client.Do(request)
	if err != nil {
		return w.failure(causeOf(err))
	}
	_ = answer.Body.Close()
	switch status := answer.StatusCode; status / 100 {
	case 2:
		return nil
	case 3:
		return w.failure("answered with a redirect, which is not followed")
	default:
		return w.failure(strings.TrimSpace(fmt.Sprintf("answered %d %s", status, http.StatusText(status))))
	}
}

func (w Webhook[Row]) failure(cause string) error {
	return fmt.Errorf("the webhook %s; check the URL in %s", cause, w.Origin())
}

// causeOf goes by an error's type, since its text names the URL or its host.
func causeOf(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "has a host name that could not be resolved"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "has a certificate that is not trusted"
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return "did not answer in time, though it may have received the post"
	}
	return "could not be reached, or hung up"
}
