// Threads that live for one call. There is no pool, so forked children work.
#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "echocast/support/types.hpp"

namespace echocast {

// All the `cores`, or as many as OMP_NUM_THREADS allows.
inline long default_threads(long cores) {
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  const long limit = setting ? std::strtol(setting, nullptr, 10) : 0;
  return limit > 0 ? std::min(cores, limit) : cores;
}

class Team {
 public:
  // The calling thread runs `poll` about every 50 ms; it stops the job by throwing.
  explicit Team(int threads = 1, std::function<void()> poll = {})
      : threads_(std::max(threads, 1)), poll_(std::move(poll)) {}

  int threads() const { return threads_; }

  // Long tasks call this between pieces of work, on any thread, to let the job be stopped.
  void checkpoint() {
    if (std::this_thread::get_id() == caller_ && poll_ && Clock::now() >= next_poll_) {
      poll_();
      next_poll_ = Clock::now() + poll_interval;
    }
    if (failed_.load(std::memory_order_relaxed)) throw Abandoned{};
  }

  // Runs task(i) for i in [0, count), starting them in order. A nested call runs serially, and so
  // does one that is too `brief` to pay for a thread.
  void for_each(Index count, const std::function<void(Index)>& task, bool brief = false) {
    if (brief || busy_ || threads_ == 1 || count < 2) {
      for (Index i = 0; i < count; ++i) checkpoint(), task(i);
      return;
    }
    std::atomic<Index> next = 0;
    Index finished = 0;
    const auto work = [&] {
      for (Index i; (i = next++) < count;) checkpoint(), task(i);
    };
    busy_ = true;
    std::vector<std::thread> helpers;
    try {
      while (std::ssize(helpers) + 1 < std::min<Index>(threads_, count))
        helpers.emplace_back([&] { guard(work), announce([&] { ++finished; }); });
    } catch (const std::exception&) {
      // Out of threads or memory. The threads that did start share the work.
    }
    guard([&] { work(), await([&] { return finished == std::ssize(helpers); }); });
    for (auto& helper : helpers) helper.join();
    busy_ = failed_ = false;
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
  }

  // Runs work(i) in parallel and commit(i, result) strictly in order, so that sums do not depend
  // on the thread count. Stops at the first commit that returns false; returns how many succeeded.
  template <class Work, class Commit>
  Index in_order(Index count, Work&& work, Commit&& commit) {
    Index committed = 0;
    std::atomic<bool> refused = false;
    for_each(count, [&](Index i) {
      if (refused) return;
      auto result = work(i);
      await([&] { return committed == i || refused; });
      if (refused) return;
      const bool accepted = commit(i, result);
      announce([&] { accepted ? void(++committed) : void(refused = true); });
    });
    return committed;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr auto poll_interval = std::chrono::milliseconds(50);
  struct Abandoned {};

  void announce(const std::function<void()>& change) {
    std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  void await(const std::function<bool()>& ready) {
    for (;; checkpoint()) {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, poll_interval, [&] { return ready() || failed_; });
      if (ready()) return;
    }
  }

  void guard(const std::function<void()>& body) {
    try {
      body();
    } catch (const Abandoned&) {
    } catch (...) {
      announce([&] {
        if (!error_) error_ = std::current_exception();
        failed_ = true;
      });
    }
  }

  int threads_;
  std::function<void()> poll_;
  std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + poll_interval;
  bool busy_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  std::mutex mutex_;
  std::condition_variable changed_;
};

}  // namespace echocast
