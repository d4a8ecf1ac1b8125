// Package nubessim simulates the Nubes service API.
package nubessim

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"pooldeck/backend/sim"
)

var token = "eyJhbGciOiJub25lIn0." + base64.RawURLEncoding.EncodeToString([]byte(`{"sub":"sandbox"}`)) + ".c2FuZGJveA"

type fields = map[string]any

// Cloud is one Nubes account.
type Cloud struct {
	options sim.Options
	routes  *http.ServeMux

	mu         sync.Mutex
	instances  []*instance
	operations map[string]*operation
	serial     int
	expired    bool
	// admitted starts every User-Agent that the DDoS filter lets through.
	admitted string
	// refusals counts errors, whose shape changes by turns.
	refusals int
}

var _ sim.Cloud = (*Cloud)(nil)

// New makes an account, whose base address is options.URL.
func New(options sim.Options) *Cloud {
	c := &Cloud{options: options, routes: http.NewServeMux(), operations: map[string]*operation{}}
	for pattern, serve := range map[string]func(*http.Request) answer{
		"GET /instances":                        c.listInstances,
		"GET /instances/{uid}":                  c.showInstance,
		"GET /instanceOperations":               c.listOperations,
		"POST /instanceOperations":              c.createOperation,
		"GET /instanceOperations/{uid}":         c.withOperation(c.showOperation),
		"GET /instanceOperations/{uid}/{asked}": c.defaultsOrValidation,
		"POST /instanceOperations/{uid}/run":    c.withOperation(c.run),
		"POST /instanceOperationCfsParams":      c.setParam,
	} {
		c.routes.HandleFunc(pattern, func(w http.ResponseWriter, request *http.Request) {
			c.answer(w, func() answer {
				if c.expired || request.Header.Get("Authorization") != "Bearer "+token {
					return c.refuse(http.StatusUnauthorized, "Unauthorized")
				}
				return serve(request)
			})
		})
	}
	if options.Pools > 0 {
		c.seedMany()
	} else {
		c.seedDemo()
	}
	return c
}

// ServeHTTP starts with the DDoS filter, which knows nothing of JSON.
func (c *Cloud) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if !c.admits(request.UserAgent()) || request.Referer() == "" {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusForbidden)
		_, _ = w.Write([]byte("<html><title>DDoS-Guard</title><body>403 - Forbidden</body></html>"))
		return
	}
	c.routes.ServeHTTP(w, request)
}

func (c *Cloud) admits(agent string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return agent != "" && !strings.HasPrefix(agent, "Go-http-client") && strings.HasPrefix(agent, c.admitted)
}

// lock also ends the operations whose time is up.
func (c *Cloud) lock() (unlock func()) {
	c.mu.Lock()
	for _, in := range c.instances {
		if in.active != nil && !time.Now().Before(in.active.ends()) {
			in.active.finish()
		}
	}
	return c.mu.Unlock
}

type answer struct {
	code     int
	body     any
	location string
}

func ok(body any) answer { return answer{code: http.StatusOK, body: body} }

func (c *Cloud) answer(w http.ResponseWriter, serve func() answer) {
	unlock := c.lock()
	reply := serve()
	body := encoded(reply.body)
	unlock()
	w.Header().Set("Content-Type", "application/json")
	if reply.location != "" {
		w.Header().Set("Location", reply.location)
	}
	w.WriteHeader(reply.code)
	if reply.body != nil {
		_, _ = w.Write([]byte(body))
	}
}

func (c *Cloud) refuse(code int, format string, args ...any) answer {
	title, detail := http.StatusText(code), html.EscapeString(fmt.Sprintf(format, args...))
	shapes := []fields{
		{"ERROR": title, "DETAIL": detail},
		{"TITLE": title, "DETAIL": detail, "TYPE": "about:blank"},
		{"error": fields{"code": code, "message": detail}},
		{"message": detail},
		{"detail": detail},
	}
	c.refusals++
	return answer{code: code, body: shapes[c.refusals%len(shapes)]}
}

// IsWrite reports whether a request asks for a change.
func (c *Cloud) IsWrite(request *http.Request) bool { return request.Method != http.MethodGet }

// Throttle answers 429.
func (c *Cloud) Throttle(w http.ResponseWriter, _ *http.Request) {
	c.answer(w, func() answer { return c.refuse(http.StatusTooManyRequests, "Rate limit exceeded") })
}

// SetLoginExpired makes the token unwelcome.
func (c *Cloud) SetLoginExpired(expired bool) {
	defer c.lock()()
	c.expired = expired
}

// WriteLogin writes a file that holds the token.
func (c *Cloud) WriteLogin(dir string) (string, error) {
	path := filepath.Join(dir, "nubes-token")
	return path, os.WriteFile(path, []byte(token+"\n"), 0o600)
}

// newUID gives every other id in upper case, as Nubes does at times.
func (c *Cloud) newUID() string {
	c.serial++
	id := fmt.Sprintf("%08x-7b3e-4c6a-8f1d-%012x", uint32(c.serial)*2246822519, c.serial)
	if c.serial%4 >= 2 {
		return strings.ToUpper(id)
	}
	return id
}

func encoded(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func decoded(text string) (value any) {
	_ = json.Unmarshal([]byte(text), &value)
	return value
}
