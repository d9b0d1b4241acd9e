#pragma once

#include <graft/core/handle.hpp>
#include <typeindex>

namespace graft {

/// The backends that a config names, the routes among them and the one thread pool. Copies share
/// them. Callable from many threads; several runtimes may coexist.
class GRAFT_API Runtime {
 public:
  /// With Config::load(): the GRAFT_ variables, and the file that GRAFT_CONFIG names.
  Runtime() : Runtime(Config::load()) {}
  /// Throws ConfigError if a backend that is not optional cannot load, or a name is unknown.
  explicit Runtime(Config config);

  /// A handle routed by the config, or nothing if no backend on the route has the capability.
  template <class C>
  std::optional<Handle<C>> find() const {
    for (const Backend& backend : route(info_of<C>)) {
      if (backend.offers(C::id)) return require<C>();
    }
    return std::nullopt;
  }

  /// Likewise, but throws UnsupportedError, so that an application fails at start-up.
  template <class C>
  Handle<C> require() const {
    return Handle<C>(route(info_of<C>));
  }
  /// Also throws if no backend accepts a small problem of each of these dtypes.
  template <class C>
  Handle<C> require(std::initializer_list<DType> dtypes) const {
    Handle<C> handle = require<C>();
    for (const DType dtype : dtypes) {
      handle.choose(AnyProblem::example(info_of<C>, dtype));
    }
    return handle;
  }
  /// Also throws if no backend accepts this very problem.
  template <class C>
  Handle<C> require(const typename C::Params& params, std::vector<Operand> operands) const {
    Handle<C> handle = require<C>();
    handle.choose(AnyProblem::of<C>(params, std::move(operands)));
    return handle;
  }

  /// A backend that the config names. Throws ConfigError if it is not loaded.
  Backend backend(std::string_view name) const;
  /// Every loaded backend: those of `backends` in order, then those that only routes name.
  const std::vector<Backend>& backends() const;
  /// One more instance of a plugin file of any name, on this runtime's pool and with its section of
  /// the config, but on no route. Throws ConfigError if it cannot load.
  Backend load_plugin(const std::filesystem::path& file) const;
  /// The backends to try for a capability, in order.
  std::vector<Backend> route(const CapabilityInfo& capability) const;
  /// Whether the config's `lower` covers the capability.
  bool lowers(const CapabilityInfo& capability) const;

  const Report& report() const;
  /// Writes to the config's log, if it is at that level.
  void log(LogLevel level, std::string_view text) const;

  /// This runtime's one `T`, made at its first use: how a library above the core keeps a cache for
  /// it. The object must not hold the runtime.
  template <class T>
  T& attachment() const {
    const auto make = [] { return std::shared_ptr<void>(std::make_shared<T>()); };
    return *static_cast<T*>(attachment(typeid(T), make));
  }

 private:
  struct State;
  void* attachment(std::type_index type, std::shared_ptr<void> (*make)()) const;
  std::shared_ptr<const State> state_;
};

}  // namespace graft
