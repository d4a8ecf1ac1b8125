package crossplanesim

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend/sim"
)

func (c *Cloud) listOrWatch(w http.ResponseWriter, request *http.Request) {
	if request.URL.Query().Has("watch") {
		c.watch(w, request)
		return
	}
	unlock := c.catchUp()
	reply := c.allowed("list", c.list)(request)
	unlock()
	reply.write(w)
}

// list gives every page the first one's version, so that a watch misses nothing.
func (c *Cloud) list(t target, request *http.Request) answer {
	limit, _ := strconv.Atoi(request.URL.Query().Get("limit"))
	version, from, _ := strings.Cut(request.URL.Query().Get("continue"), "/")
	version = cmp.Or(version, strconv.Itoa(c.version))
	meta, items := fields{"resourceVersion": version}, []fields{}
	start, _ := c.position(from)
	for _, o := range c.objects[start:] {
		if !t.covers(o) {
			continue
		}
		if limit > 0 && len(items) == limit {
			meta["continue"] = version + "/" + o.id
			break
		}
		items = append(items, c.shown(o, t.groupVersion))
	}
	return ok(fields{"kind": kindNames[t.plural] + "List", "apiVersion": t.groupVersion.String(), "metadata": meta, "items": items})
}

func (c *Cloud) watch(w http.ResponseWriter, request *http.Request) {
	heard, _ := strconv.Atoi(request.URL.Query().Get("resourceVersion"))
	seconds, _ := strconv.Atoi(request.URL.Query().Get("timeoutSeconds"))
	end := time.After(time.Duration(cmp.Or(seconds, 1800)) * time.Second)
	unheard := c.allowed("watch", func(t target, _ *http.Request) answer { return answer{http.StatusOK, c.eventsAfter(t, heard)} })
	for first := true; ; first = false {
		unlock := c.catchUp()
		reply, changed, due, expired := unheard(request), c.changed, c.due, c.LoginExpired
		heard = c.version
		unlock()
		if first {
			reply.write(w)
		} else if reply.code == http.StatusOK {
			_, _ = w.Write(reply.body)
		}
		if reply.code != http.StatusOK || expired || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-time.After(time.Until(due)):
		case <-end:
			return
		case <-request.Context().Done():
			return
		}
	}
}

func (c *Cloud) eventsAfter(t target, heard int) (lines []byte) {
	var changed []*object
	for _, list := range [][]*object{c.objects, c.gone} {
		for _, o := range list {
			if o.version > heard && t.covers(o) {
				changed = append(changed, o)
			}
		}
	}
	slices.SortFunc(changed, func(a, b *object) int { return a.version - b.version })
	for _, o := range changed {
		event := "MODIFIED"
		if slices.Contains(c.gone, o) {
			event = "DELETED"
		} else if o.born > heard {
			event = "ADDED"
		}
		lines = append(append(lines, sim.JSON(fields{"type": event, "object": c.shown(o, t.groupVersion)})...), '\n')
	}
	return lines
}
