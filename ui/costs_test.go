package ui

import (
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend/sim"
	"pooldeck/internal/sandbox"
)

func TestAPlanFillsInItsCost(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.find("cluster:dev name:apps")
		c.keys("Z")
		c.see("Suspend", "Cost: saves $0.35/h at list prices")
	})
}

// silentPrices is a cloud that never answers for a list price.
type silentPrices struct{ sim.Cloud }

func (s silentPrices) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	if strings.HasSuffix(request.Header.Get("X-Amz-Target"), "GetProducts") {
		<-request.Context().Done()
		panic(http.ErrAbortHandler)
	}
	s.Cloud.ServeHTTP(w, request)
}

func TestAPlanIsConfirmedWhilePricesHang(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newConsole(t, setup{})
		c.cloud.Fronts["eks"].Cloud = silentPrices{c.cloud.AWS}
		c.start()
		defer c.stop()
		c.pass(10 * time.Second)
		c.find("cluster:dev name:apps")
		began := time.Now()
		c.keys("s + enter")
		c.see("Apply?")
		c.seeNo("Cost")
		c.keys("y")
		c.pass(time.Second / 2)
		if c.wantSizes("dev", "apps", 1, 4, 8); time.Since(began) > time.Second {
			t.Errorf("the write took %s", time.Since(began))
		}
	})
}

func TestTheCloneFormStartsAwayFromWhatFailedAndOffersTheRest(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.resize(80, 24)
		c.find("name:gpu cluster:shop")
		c.keys("f")
		c.see("g5.xlarge", "in eu-west-1b and eu-west-1c")
		c.keys("tab")
		c.seeRow(`○ g6\.xlarge +\$0\.\d\d/h +4 vCPU, 16 GiB, 1 GPU`)
		c.seeNo("g4ad")
		c.seeNo("↓")
		c.keys("tab tab")
		c.seeRow(`● subnet-\w+ +eu-west-1b +\d+ free IPs`)
		c.keys("ctrl+n shift+tab shift+tab ctrl+n")
		c.write(",")
		c.keys("ctrl+n enter")
		c.see("g4dn.xlarge g6.xlarge", "in eu-west-1b", "Cost: about +$")
		c.seeNo("just failed")
		c.confirmAs("gpu-2")
		c.see("succeeded")
	})
}

func TestTheCloneFormTakesTypingWithoutACatalog(t *testing.T) {
	drive(t, setup{}, func(c *console) {
		c.cloud.AWS.Deny("ec2:DescribeSubnets", "ec2:DescribeInstanceTypes", "ec2:DescribeInstanceTypeOfferings")
		c.find("name:gpu cluster:shop")
		c.keys("f enter")
		c.see("Clone", "Give another type")
		c.keys("tab")
		c.see("Others could not be listed")
		c.write("g5.xlarge")
		c.see("has just failed")
		c.keys("ctrl+u")
		c.write("g6.xlarge")
		c.keys("enter")
		c.see("were not checked")
		c.confirmAs("gpu-2")
		c.see("succeeded")
	})
}

func TestTheCloneFormSaysOnlyWhatAppliesAndKeepsItsSubnetsApart(t *testing.T) {
	drive(t, setup{Options: sandbox.Options{Clouds: []string{"ack", "karpenter"}}}, func(c *console) {
		c.resize(80, 24)
		c.find("name:vision")
		c.keys("f tab")
		c.see("Give another type", "No others are listed")
		c.seeNo("subnet")
		c.keys("esc esc")

		c.find("name:transcode")
		c.keys("f tab tab tab")
		c.see("nodes-a", "nodes-b", "nodes-c")
		c.keys("enter")
		c.see("CreateClusterNodePool", "ap-southeast-1b")
	})
}
