#include <graft/graph/watch.hpp>
#include <utility>

namespace graft {
namespace {

thread_local const Label* label = nullptr;
thread_local StepWatcher* watcher = nullptr;

}  // namespace

Label::Label(std::string text)
    : text_(std::make_shared<std::string>(std::move(text))), outer_(std::exchange(label, this)) {}

Label::~Label() { label = outer_; }

std::shared_ptr<const std::string> Label::current() { return label ? label->text_ : nullptr; }

StepWatcher::StepWatcher() : outer_(std::exchange(watcher, this)) {}
StepWatcher::~StepWatcher() { watcher = outer_; }
StepWatcher* StepWatcher::current() { return watcher; }

}  // namespace graft
