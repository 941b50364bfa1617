#include "daemon/scheduler/step_queue.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

#include "tests/support/fake_clock.h"

namespace driftd {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

const Lane kShop{.name = "shop", .width = 2};
const Lane kCrm{.name = "crm", .width = 2};

std::vector<JobId> admit_all(StepQueue& queue) {
  std::vector<JobId> admitted;
  while (const auto job = queue.admit()) admitted.push_back(*job);
  return admitted;
}

TEST(StepQueue, AHugeTableTakesTurnsWithSmallOnes) {
  const FakeClock clock;
  StepQueue queue(clock, 1, 2s);
  queue.push(1, kShop);
  queue.push(2, kShop);
  queue.push(3, kCrm);
  std::vector<JobId> order;
  while (order.size() < 5) {
    order.push_back(admit_all(queue).at(0));
    queue.finish(order.back(), false);
    if (order.back() == 1) queue.push(1, kShop);
  }
  EXPECT_THAT(order, ElementsAre(1, 2, 3, 1, 1));
}

TEST(StepQueue, AFullLaneDoesNotHoldUpAnother) {
  const FakeClock clock;
  StepQueue queue(clock, 4, 2s);
  for (const JobId job : {1U, 2U, 3U}) queue.push(job, kShop);
  queue.push(4, kCrm);
  EXPECT_THAT(admit_all(queue), ElementsAre(1, 2, 4));
  EXPECT_EQ(queue.next_opening(), std::nullopt);
  queue.finish(1, false);
  EXPECT_THAT(admit_all(queue), ElementsAre(3));
}

TEST(StepQueue, ABlockedStepGivesUpItsWorkerButNotItsPlaceInTheLane) {
  FakeClock clock;
  StepQueue queue(clock, 2, 2s);
  for (const JobId job : {1U, 2U, 3U}) queue.push(job, kShop);
  queue.push(4, kCrm);
  EXPECT_THAT(admit_all(queue), ElementsAre(1, 2));
  EXPECT_EQ(queue.next_opening(), clock.now() + 2s);
  clock.advance(2s);
  EXPECT_THAT(admit_all(queue), ElementsAre(4));
}

TEST(StepQueue, ALaneThatHungTakesNoWorkerUntilItAnswersAgain) {
  FakeClock clock;
  StepQueue queue(clock, 1, 2s);
  const auto race = [&] {
    queue.push(1, kShop);
    queue.push(2, kCrm);
    return admit_all(queue);
  };
  queue.push(1, kShop);
  ASSERT_EQ(queue.admit(), 1);
  clock.advance(10s);
  queue.finish(1, true);

  EXPECT_THAT(race(), ElementsAre(1, 2));
  queue.finish(1, false);
  queue.finish(2, false);
  EXPECT_THAT(race(), ElementsAre(1));
}

TEST(StepQueue, WithoutPatienceWorkersIsStrict) {
  FakeClock clock;
  StepQueue queue(clock, 1, std::nullopt);
  queue.push(1, kShop);
  queue.push(2, kCrm);
  EXPECT_THAT(admit_all(queue), ElementsAre(1));
  clock.advance(24h);
  EXPECT_THAT(admit_all(queue), IsEmpty());
  queue.set_workers(2);
  EXPECT_THAT(admit_all(queue), ElementsAre(2));
}

TEST(StepQueue, AWithdrawnStepNeverRuns) {
  const FakeClock clock;
  StepQueue queue(clock, 4, 2s);
  queue.push(1, kShop);
  queue.push(2, kShop);
  queue.withdraw(1, kShop);
  EXPECT_THAT(admit_all(queue), ElementsAre(2));
}

}  // namespace
}  // namespace driftd
