package ack

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/wire"
)

// activity is one attempt by ESS to resize a pool's scaling group.
type activity struct {
	StatusCode, StatusMessage string
	ErrorCode, ErrorMessage   string
	Description, Cause        string
	StartTime, EndTime        instant
	TriggerSourceType         string
	TriggerSourceID           scalar
	// ScalingInstanceNumber counts the instances that came or, as the other two do, that went.
	ScalingInstanceNumber, DestroyedCapacity, StoppedCapacity int
}

// failed includes Warning, which means that only some instances came.
func (a activity) failed() bool {
	return a.StatusCode == "Failed" || a.StatusCode == "Rejected" || a.StatusCode == "Warning"
}

func (a activity) at() time.Time { return cmp.Or(a.EndTime, a.StartTime).Time }

func (a activity) issue(pool *backend.Pool) backend.Issue {
	known := adviceFor(a.ErrorCode, adviceFor(a.ErrorMessage+" "+a.StatusMessage, unknownLaunchAdvice))
	issue := known.issue(cmp.Or(a.ErrorCode, "ScalingActivity"+a.StatusCode), cmp.Or(a.ErrorMessage, a.StatusMessage, a.Description))
	issue.Brief, issue.Shortages = known.cannotLaunch, known.lacks.shortages(pool, issue.Message)
	return issue
}

// by is empty for what ESS began itself, which may only be following someone's new size.
func (a activity) by() string {
	switch kind := strings.ToLower(a.TriggerSourceType); {
	case a.TriggerSourceID == "":
	case kind == "cms":
		return "ESS alarm task " + string(a.TriggerSourceID)
	case strings.HasPrefix(kind, "api"): // documented as both Api and APIs
		return "RAM identity " + string(a.TriggerSourceID)
	}
	return ""
}

const activitiesPerPage = 50

// activities returns some pages of a group's latest activities, newest first.
func (p *provider) activities(ctx context.Context, region, groupID string, pages int) (found []activity, err error) {
	list := rpcCall(ess, "DescribeScalingActivities", region, map[string]string{
		"ScalingGroupId": groupID, "PageSize": strconv.Itoa(activitiesPerPage),
	}).expecting("ScalingActivities")
	err = wire.Pages(1, func(number int) (int, error) {
		list.query["PageNumber"] = strconv.Itoa(number)
		reply, err := read[struct {
			ScalingActivities struct{ ScalingActivity []activity }
		}](ctx, p.client, list)
		found = append(found, reply.ScalingActivities.ScalingActivity...)
		if number == pages || len(found) != number*activitiesPerPage {
			return 0, err
		}
		return number + 1, err
	})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(found, func(a, b activity) int { return b.StartTime.Compare(a.StartTime.Time) })
	return found, nil
}

// Events merges ESS's activities with ACK's events, newest first. Where only
// one of the two can be read, its events come with the other's error.
func (p *provider) Events(ctx context.Context, pool backend.Pool) ([]backend.Event, error) {
	scaling, scalingErr := p.scalingEvents(ctx, pool.Ref)
	own, ownErr := p.poolEvents(ctx, pool.Ref)
	events := slices.Concat(scaling, own)
	slices.SortStableFunc(events, func(a, b backend.Event) int { return b.At.Compare(a.At) })
	// An event does not say what its task changed, so the latest says what came of it.
	if i := slices.IndexFunc(events, func(e backend.Event) bool { return e.Task != "" }); i >= 0 && pool.Sizes.Given() {
		events[i].Detail = phrase("; ", scalar(events[i].Detail), scalar("sizes now: "+pool.Sizes.String()))
	}
	return events, cmp.Or(scalingErr, ownErr)
}

func (p *provider) scalingEvents(ctx context.Context, ref backend.Ref) ([]backend.Event, error) {
	pool, err := p.readPool(ctx, ref)
	if err != nil || pool.Group.ID == "" {
		return nil, err
	}
	activities, err := p.activities(ctx, ref.Region, pool.Group.ID, 1)
	var events []backend.Event
	for _, a := range activities {
		event := backend.Event{At: a.at(), Origin: "ESS", Status: a.StatusCode, Summary: mask.Text(cmp.Or(a.Description, a.StatusMessage)), Detail: mask.Text(a.Cause), Failed: a.failed(), By: a.by()}
		if event.Failed {
			event.Detail = mask.Text(phrase(": ", scalar(a.ErrorCode), scalar(cmp.Or(a.ErrorMessage, a.StatusMessage))))
		}
		events = append(events, event)
	}
	if len(events) == activitiesPerPage {
		events[len(events)-1].OldestRead = true
	}
	return events, err
}

type clusterEvent struct {
	Type, Source, Subject string
	Time                  instant
	Data                  struct{ Level, Reason, Message string }
}

const eventsPerPage = 50

var taskID = regexp.MustCompile(`\bT-[0-9a-f]{16,}\b`)

// poolEvents picks the pool's events out of its cluster's latest.
func (p *provider) poolEvents(ctx context.Context, ref backend.Ref) ([]backend.Event, error) {
	list := csCall("DescribeClusterEvents", http.MethodGet, ref.Region, "clusters", ref.ClusterID, "events").expecting("events", "page_info")
	list.query["page_number"], list.query["page_size"] = "1", strconv.Itoa(eventsPerPage)
	reply, err := read[struct{ Events []clusterEvent }](ctx, p.client, list)
	if err != nil {
		return nil, err
	}
	var events []backend.Event
	for _, e := range reply.Events {
		if about := e.Subject + " " + e.Source + " " + e.Data.Message; strings.Contains(about, ref.PoolID) {
			events = append(events, backend.Event{
				At: e.Time.Time, Origin: "ACK", Status: cmp.Or(e.Data.Reason, e.Data.Level), Summary: p.maskSent(cmp.Or(e.Data.Message, e.Type), ref.PoolID),
				Detail: e.Type, Failed: strings.EqualFold(e.Data.Level, "error"), Task: taskID.FindString(about),
			})
		}
	}
	// The page ends where the cluster's events do, which may all be another pool's.
	if len(reply.Events) == eventsPerPage {
		oldest := slices.MinFunc(reply.Events, func(a, b clusterEvent) int { return a.Time.Compare(b.Time.Time) })
		events = append(events, backend.Event{At: oldest.Time.Time, Origin: "ACK", OldestRead: true})
	}
	return events, nil
}
