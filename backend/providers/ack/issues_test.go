package ack

import (
	"testing"
	"time"
)

func minute(n int64) instant { return instant{time.Unix(n*60, 0)} }

func TestOnlyAGoodLaunchEndsARunOfFailedOnes(t *testing.T) {
	run := attemptsAmong([]activity{
		{StatusCode: "Failed", StartTime: minute(9)}, {StatusCode: "Successful", StartTime: minute(8), DestroyedCapacity: 1},
		{StatusCode: "Rejected", StartTime: minute(7)}, {StatusCode: "Successful", StartTime: minute(6)}, {StatusCode: "Failed", StartTime: minute(5)},
	}, 1).Latest()
	if run.First != minute(7).Time || run.Last != minute(9).Time {
		t.Errorf("got %v", run)
	}
}

func TestFailedNodesHaveTheAgeOfTheOldest(t *testing.T) {
	issue := failedNodesIssue(2, []nodeReply{{Error: "again", Created: minute(9)}, {Error: "first", Created: minute(2)}}, true)
	if issue.Since != minute(2).Time || issue.Latest != minute(9).Time {
		t.Errorf("got %+v", issue)
	}
}
