add_executable(forecast_lorenz forecast_lorenz.cpp)
target_link_libraries(forecast_lorenz PRIVATE echocast::echocast)
